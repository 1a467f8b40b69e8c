// The machine from left to right, and a sample of the real wires between its parts.

import { Decision } from "./decision.js";
import { byId, element } from "./dom.js";
import { Easel, disc, faded, ink } from "./paint.js";
import { Retina } from "./retina.js";
import { Association, Layer } from "./units.js";

const MOST_OUTLETS = 40;

export class Stage {
  constructor(machine, transport) {
    const pause = () => transport.pause();
    this.machine = machine;
    this.retina = new Retina(machine, pause);
    this.association = machine.association && new Association(machine.association);
    this.layers = machine.layers.map((keys, place) => new Layer(keys, place, machine.network));
    this.decision = new Decision(machine, (body) => transport.teach(body));
    this.parts = [this.retina, this.association, ...this.layers, this.decision].filter(Boolean);
    const canvas = element("canvas", { id: "wires", "aria-hidden": "true" });
    byId("stage").replaceChildren(...this.parts.map((each) => each.root), canvas);
    byId("stage").classList.toggle("crowded", this.parts.length > 4);
    byId("stage").classList.toggle("sparse", this.parts.length < 4);
    this.easel = new Easel(canvas, (pen) => this.view && this.paintWires(pen));
  }

  update(view) {
    this.view = view;
    for (const each of this.parts) each.update(view);
    this.easel.paint();
  }

  paintWires(pen) {
    const { left, top } = this.easel.canvas.getBoundingClientRect();
    pen.translate(-left, -top);
    this.parts.slice(1, -1).forEach((part, before) => {
      const { wires } = part.keys;
      for (const [source, target, sign] of wires) {
        const [from, to] = [this.parts[before].socket(source), part.inlet(target)];
        const isLit = part.isReached && from.lit;
        const colour = isLit
          ? faded(sign > 0 ? ink.lamp : ink.minus, 0.75)
          : faded(ink.quiet, 0.22);
        cable(pen, from.right + 3, from.y, to.left - 3, to.y, colour, wires.length < 24 ? 1.8 : 1);
      }
    });
    const { classes } = this.machine;
    const last = this.layers.at(-1);
    if (
      classes.length <= MOST_OUTLETS &&
      last.keys.units === (classes.length === 2 ? 1 : classes.length)
    ) {
      classes.forEach((_, label) => {
        const [from, to] = [last.socket(label % last.keys.units), this.decision.inlet(label)];
        const isLit = label === this.view.answer;
        const colour = isLit ? ink.lamp : faded(ink.quiet, 0.3);
        cable(pen, from.right + 3, from.y, to.left - 2, to.y, colour, isLit ? 2.5 : 1.2);
      });
    }
    const { inspector } = this.view;
    if (inspector?.kind !== "unit") return;
    const to = this.association.socket(inspector.unit);
    for (const { place, sign } of inspector.wires) {
      const [from, colour] = [this.retina.socket(place), sign > 0 ? ink.plus : ink.minus];
      cable(pen, from.x, from.y, to.x, to.y, ink.card, 4);
      cable(pen, from.x, from.y, to.x, to.y, colour, 2);
      disc(pen, from.x, from.y, 0.38 * ink.rem, ink.card);
      disc(pen, from.x, from.y, 0.26 * ink.rem, colour);
    }
  }
}

function cable(pen, x0, y0, x1, y1, colour, width) {
  const middle = (x0 + x1) / 2;
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(middle, y0, middle, y1, x1, y1);
  Object.assign(pen, { strokeStyle: colour, lineWidth: (width * ink.rem) / 14 });
  pen.stroke();
}
