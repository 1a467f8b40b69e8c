// The retina: a picture to draw on, a slider for each of a few cells, or a bar for each of many.

import { clamp, counted, element, guardEdits, offer, part, sheet } from "./dom.js";
import { ARROWS, Grid } from "./grid.js";
import { isWaiting, send, tell } from "./link.js";
import { codesOf, ink } from "./paint.js";

const MOST_BYTES = 16 * 2 ** 20;

export function dropPicture(file) {
  if (file.size > MOST_BYTES) tell("A picture may be up to 16 MiB.", "wrong");
  else send("picture", file);
}

/** A grid that takes strokes. What is drawn stays here until the emulator has caught up. */
class Pad extends Grid {
  constructor(rows, columns, options, keys, onDraw) {
    super(rows, columns, { ...options, onPick: keys.drawable && (() => {}) });
    Object.assign(this, { keys, onDraw });
    this.canvas.addEventListener("pointermove", (event) => this.pen && this.onMove(event));
    this.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    this.canvas.addEventListener("lostpointercapture", () => {
      this.pen = null;
      this.onDraw(this.cells());
    });
  }

  onPress(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.erases = event.shiftKey || event.button === 2;
    this.pen = this.under(event);
    this.onMove(event);
  }

  onMove(event) {
    const [from, to] = [this.pen, this.under(event)];
    const steps = Math.ceil(3 * Math.hypot(to[0] - from[0], to[1] - from[1])) + 1;
    for (let n = 1; n <= steps; n++)
      this.dab(...from.map((each, axis) => each + ((to[axis] - each) * n) / steps));
    this.pen = to;
    this.changed();
  }

  changed() {
    this.easel.paint();
    this.onDraw(this.cells());
  }
}

class Picture extends Pad {
  constructor(keys, onDraw) {
    super(...keys.shape, { ramp: "lamps", square: true, label: "Retina" }, keys, onDraw);
  }

  update(shown, isSketch) {
    this.isSketch = isSketch;
    this.show(shown);
  }

  /** A stroke on one of the run's own frames starts a clean sheet, unless it rubs out. */
  get codes() {
    if (!this.isSketch && !this.erases) codesOf(this.plane).fill(0);
    this.isSketch = true;
    return codesOf(this.plane);
  }

  dab(row, column) {
    const { codes, rows, columns } = this;
    const reach = Math.max(0.5, Math.min(rows, columns) / 17);
    for (let y = Math.max(0, Math.floor(row - reach)); y < Math.min(rows, row + reach); y++) {
      for (
        let x = Math.max(0, Math.floor(column - reach));
        x < Math.min(columns, column + reach);
        x++
      ) {
        const isUnder = y === Math.floor(row) && x === Math.floor(column);
        if (isUnder || Math.hypot(y + 0.5 - row, x + 0.5 - column) <= reach) {
          codes[y * columns + x] = this.erases ? 0 : 255;
        }
      }
    }
  }

  onKey(event) {
    const draws = event.shiftKey && ARROWS[event.key];
    const index = () => this.place[0] * this.columns + this.place[1];
    this.erases = false;
    if (draws) this.codes[index()] = 255;
    super.onKey(event);
    if (!draws && event.key !== "Enter") return;
    const { codes } = this;
    codes[index()] = draws || codes[index()] < 128 ? 255 : 0;
    this.changed();
  }

  clear() {
    this.codes.fill(0);
    this.changed();
  }

  invert() {
    this.isSketch = true;
    this.codes.forEach((code, n, codes) => (codes[n] = 255 - code));
    this.changed();
  }

  cells() {
    return btoa(Array.from(codesOf(this.plane), (code) => String.fromCharCode(code)).join(""));
  }

  socket(place) {
    const at = [Math.floor(place / this.columns), place % this.columns];
    return { ...this.spot(...at), lit: this.code(...at) > 64 };
  }
}

class Bars extends Pad {
  constructor(keys, onDraw) {
    super(1, keys.cells, { label: "Retina" }, keys, onDraw);
    this.values = [...keys.low];
    this.canvas.addEventListener("pointermove", (event) => {
      this.canvas.title = keys.names[Math.floor(this.under(event)[1])] ?? "";
    });
  }

  get box() {
    return { x: 0, y: 0, width: this.canvas.clientWidth, height: this.canvas.clientHeight };
  }

  share(cell) {
    return (this.values[cell] - this.keys.low[cell]) / (this.keys.high[cell] - this.keys.low[cell]);
  }

  set(cell, share) {
    const { low, high } = this.keys;
    this.values[cell] = low[cell] + clamp(share, 0, 1) * (high[cell] - low[cell]);
  }

  update({ values }) {
    this.values = values;
    this.easel.paint();
  }

  dab(row, column) {
    this.set(clamp(Math.floor(column), 0, this.columns - 1), 1 - row);
  }

  onKey(event) {
    super.onKey(event);
    const [rise, cell] = [-ARROWS[event.key]?.[0], this.place[1]];
    if (!rise) return;
    const { low, high, whole } = this.keys;
    this.set(
      cell,
      this.share(cell) + rise * Math.max(0.1, whole ? 1 / (high[cell] - low[cell]) : 0),
    );
    this.changed();
  }

  paint(pen) {
    const { width, height } = this.box;
    const wide = width / this.columns;
    const gap = wide > 4 ? wide / 8 : 0;
    const focused = this.canvas.matches(":focus-visible") ? this.place[1] : -1;
    this.values.forEach((_, cell) => {
      const tall = Math.max(2, clamp(this.share(cell), 0, 1) * height);
      pen.fillStyle = ink.unlit;
      pen.fillRect(cell * wide + gap, 0, wide - 2 * gap, height);
      pen.fillStyle = cell === focused ? ink.right : ink.lamp;
      pen.fillRect(cell * wide + gap, height - tall, wide - 2 * gap, tall);
    });
  }

  clear() {
    this.onDraw(this.keys.low);
  }

  cells() {
    return [...this.values];
  }

  socket(cell) {
    const spot = this.spot((cell + 0.5) / this.columns - 0.5, cell);
    return { ...spot, lit: this.share(cell) > 0.1 };
  }
}

class Sliders {
  constructor(keys, onDraw) {
    Object.assign(this, { keys, onDraw });
    this.rows = keys.names.map((name, cell) => {
      const [min, max] = [keys.low[cell], keys.high[cell]];
      const step = keys.whole ? 1 : (max - min) / 100;
      const input = element("input", { type: "range", min, max, step, disabled: !keys.drawable });
      guardEdits(input).addEventListener("input", () => {
        this.values[cell] = input.valueAsNumber;
        onDraw([...this.values]);
      });
      const output = element("output");
      return {
        input,
        output,
        label: element("label", {}, element("span", {}, name), output, input),
      };
    });
    this.root = element("div", { className: "sliders" }, ...this.rows.map((row) => row.label));
  }

  update({ values }) {
    this.values = values;
    this.rows.forEach(({ input, output }, cell) => {
      offer(input, values[cell]);
      output.value = this.keys.whole ? values[cell] : Number(values[cell].toPrecision(3));
    });
  }

  clear() {
    this.onDraw(this.keys.low);
  }

  socket(cell) {
    const { left, right, top, height } = this.rows[cell].input.getBoundingClientRect();
    const lit = this.values?.[cell] > this.keys.low[cell];
    return { x: right, y: top + height / 2, left, right, lit };
  }
}

export class Retina {
  /** `pause` is called before anything is put on it. */
  constructor(machine, pause) {
    const keys = machine.retina;
    const size = keys.shape ? keys.shape.join(" × ") : counted(keys.cells, "cell");
    const hint = keys.shape ? ": draw, or drop a picture" : keys.kind === "bars" ? ": draw" : "";
    Object.assign(this, part({ id: "retina" }, "Retina", keys.drawable ? size + hint : size));
    this.draw = (cells) => (pause(), send("draw", { cells }));
    this.face = new { picture: Picture, bars: Bars, sliders: Sliders }[keys.kind](keys, this.draw);
    this.body.append(this.face.root ?? sheet(this.face.canvas));
    if (!keys.drawable) {
      this.foot.append("Features from the front end");
      return;
    }
    const button = (id, text, onclick, title = "") =>
      element("button", { id, onclick, title }, text);
    this.foot.append(button("clear", "Clear", () => this.face.clear(), "Clear the retina (X)"));
    if (machine.examples) {
      const show = () => (pause(), send("example"));
      this.foot.append(button("example", "Example", show, "Put an example on the retina (E)"));
    }
    if (!keys.shape) return;
    const chooser = element("input", {
      id: "picture",
      type: "file",
      accept: "image/*",
      hidden: true,
    });
    chooser.onchange = () => {
      pause();
      if (chooser.files.length) dropPicture(chooser.files[0]);
      chooser.value = "";
    };
    const invert = button("invert", "Invert", () => this.face.invert());
    this.foot.append(
      invert,
      button("choose", "Picture…", () => chooser.click()),
      chooser,
    );
  }

  socket(place) {
    return this.face.socket(place);
  }

  update(view) {
    if (!this.face.pen && !isWaiting("draw")) this.face.update(view.retina, view.sketching);
    this.root.classList.toggle(
      "active",
      view.sketching || ["latch", "front end"].includes(view.stage),
    );
  }
}
