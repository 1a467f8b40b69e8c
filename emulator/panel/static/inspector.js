// One register or one A-unit, close up.

import { axes } from "./axes.js";
import { byId, counted, element, grouped, guardEdits, offer, sheet } from "./dom.js";
import { send } from "./link.js";
import { Easel, ink, stroke } from "./paint.js";

const minus = (value) => String(value).replace("-", "−");

function paintHistory(pen, width, height, history) {
  const values = history.map((point) => point[1]);
  const bounds = [
    [0, history.at(-1)[0]],
    [Math.min(0, ...values), Math.max(1, ...values)],
  ];
  const { at } = axes(pen, width, height, bounds, { whole: [1, 1] });
  const stairs = history.flatMap(([cycle, value], n) => [
    at(cycle, values[n - 1] ?? value),
    at(cycle, value),
  ]);
  stroke(pen, stairs, ink.lamp, 1.8);
}

function form(onSubmit, ...children) {
  return element(
    "form",
    { onsubmit: (event) => (event.preventDefault(), onSubmit()) },
    ...children,
  );
}

export class Inspector {
  constructor(pause) {
    Object.assign(this, { pause, root: byId("inspector") });
  }

  update(shown) {
    this.root.hidden = !shown;
    if (shown && shown.kind !== this.shown?.kind) this.build(shown.kind);
    this.shown = shown;
    if (!shown) return;
    this.places.forEach((input, n) => {
      input.max = shown.most[n];
      offer(input, shown[input.name]);
    });
    if (shown.kind === "register") this.showRegister(shown);
    else this.showUnit(shown);
  }

  build(kind) {
    const choose = () => {
      if (!this.places.every((input) => input.reportValidity())) return;
      send(
        "choose",
        Object.fromEntries(this.places.map((input) => [input.name, input.valueAsNumber])),
      );
    };
    const number = (name, properties) =>
      element("input", {
        type: "number",
        name,
        title: name,
        "aria-label": name,
        required: true,
        ...properties,
      });
    this.places = (kind === "register" ? ["unit", "address"] : ["unit"]).map((name) =>
      guardEdits(number(name, { min: 0, onchange: choose })),
    );
    const close = element(
      "button",
      { type: "button", "aria-label": "Close", onclick: () => send("choose") },
      "×",
    );
    const title =
      kind === "register" ? ["Register", element("small", {}, "unit, address")] : ["A-unit"];
    const heading = form(choose, element("h2", {}, ...title), ...this.places, close);
    this.lines = [element("p"), element("p")];
    if (kind === "unit") {
      this.pins = element("ul", { className: "pins" });
      this.root.replaceChildren(heading, this.lines[0], this.pins, this.lines[1]);
      return;
    }
    this.value = number("value", { placeholder: "value" });
    const poke = () => {
      this.pause();
      send("poke", {
        unit: this.shown.unit,
        address: this.shown.address,
        value: this.value.valueAsNumber,
      });
    };
    const about = "Write it after this frame, and forget the frames ahead";
    const poking = form(
      poke,
      this.lines[0],
      this.value,
      element("button", { title: about }, "Poke"),
    );
    this.bits = element("div", { className: "bits" });
    const canvas = element("canvas", {
      role: "img",
      "aria-label": "The register's value, by cycle",
    });
    this.easel = new Easel(
      canvas,
      (...sheet) => this.shown?.history && paintHistory(...sheet, this.shown.history),
    );
    this.root.replaceChildren(heading, poking, this.bits, sheet(canvas), this.lines[1]);
  }

  showRegister({ value, real, name, bits, point, range, writes, latest }) {
    const held = element("output", { id: "register-value" }, minus(value));
    this.lines[0].replaceChildren(held, real ? ` = ${minus(real)}` : "", ` in ${name}`);
    this.lines[0].title = name;
    [this.value.min, this.value.max] = range;
    this.bits.replaceChildren(
      ...Array.from(bits, (bit, n) => {
        const className = `${bit === "1" ? "set" : ""} ${n === bits.length - point ? "point" : ""}`;
        return element("b", { className }, bit);
      }),
    );
    const told = latest.map(
      ([cycle, old, now, cause, overflow]) =>
        `${minus(old)} → ${minus(now)} in cycle ${grouped(cycle)} (${[cause, overflow].filter(Boolean).join(", ")})`,
    );
    this.lines[1].textContent = counted(writes, "write") + (writes ? `; last ${told.at(-1)}` : "");
    this.lines[1].title = told.join("\n");
    this.easel.paint();
  }

  showUnit({ sum, threshold, fires, wires, unlisted, weights }) {
    const outcome = element(
      "b",
      { className: fires ? "accent" : "" },
      fires ? "it fires" : "it is quiet",
    );
    const rule = `Fires on a sum of ${minus(threshold)} or more`;
    this.lines[0].replaceChildren(
      rule,
      ...(sum === null ? [] : [`. Its sum is ${minus(sum)}: `, outcome]),
    );
    this.pins.classList.toggle(
      "named",
      wires.some((wire) => wire.name.length > 6),
    );
    this.pins.replaceChildren(
      ...wires.map(({ line, name, sign, level }) =>
        element(
          "li",
          { title: `line ${line}` },
          element("b", { className: sign > 0 ? "plus" : "minus" }, sign > 0 ? "+" : "−"),
          element("span", {}, name),
          element("output", { className: level ? "set" : "" }, level),
        ),
      ),
      unlisted ? element("li", {}, `${grouped(unlisted)} more`) : "",
    );
    this.lines[1].textContent =
      this.lines[1].title = `Its weights: ${weights.map(minus).join(", ")}`;
  }
}
