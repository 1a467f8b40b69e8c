// The decision lamps, which are also the teacher's buttons; or a network's readout.

import { clamp, counted, element, part } from "./dom.js";

const KEYED = 10;

function meter() {
  const [bar, output] = [element("i"), element("output")];
  const set = (text = "", reach = 1, prefix = "") => {
    const share = 50 * (Number(text) / reach || 0);
    bar.className = share < 0 ? "minus" : "plus";
    Object.assign(bar.style, { left: `${50 + Math.min(0, share)}%`, width: `${Math.abs(share)}%` });
    output.value = text && prefix + text.replace("-", "−");
  };
  return { root: element("div", { className: "meter" }, bar, output), set };
}

export class Decision {
  constructor(machine, teach) {
    const { classes, retina } = machine;
    const caption = classes.length && retina.drawable ? "press the right class" : "";
    Object.assign(
      this,
      { machine },
      part({ id: "decision" }, classes.length ? "Decision" : "Answer", caption),
    );
    this.teach = teach;
    // Classes that are digits have their own keys.
    this.areDigits = classes.every((name) => /^\d$/.test(name));
    this.lamps = classes.map((name, label) => this.lamp(name, label));
    this.meters = Array.from({ length: classes.length === 2 ? 1 : classes.length }, meter);
    const longest = classes.reduce((most, name) => Math.max(most, name.length), 0);
    const width =
      classes.length === 2 ? "100%" : `min(62%, ${clamp(2.9 + 0.62 * longest, 4, 14)}rem)`;
    this.root.style.setProperty("--lamp-width", width);
    if (classes.length === 2) {
      this.body.append(
        this.lamps[0].row,
        element("div", { className: "pair" }, this.meters[0].root),
        this.lamps[1].row,
      );
      for (const { row } of this.lamps) row.style.maxHeight = "4rem";
    } else {
      this.lamps.forEach(({ row }, label) => row.append(this.meters[label].root));
      for (const { row } of this.lamps) row.style.maxHeight = "5.5rem"; // as a row of registers
      this.body.append(...this.lamps.map(({ row }) => row));
    }
    this.readout = element("div", { className: "readout", hidden: true });
    this.verdict = element("p", { id: "verdict" });
    this.body.append(this.readout, classes.length || !retina.drawable ? "" : this.learner());
    this.foot.append(this.verdict);
  }

  lamp(name, label) {
    const key = this.areDigits ? name : label < KEYED && String((label + 1) % KEYED);
    const hint = !this.areDigits && key && element("kbd", { "aria-hidden": "true" }, key);
    const onclick = () => this.machine.retina.drawable && this.teach({ label });
    const button = element(
      "button",
      { onclick, title: name, ariaDisabled: String(!this.machine.retina.drawable) },
      hint,
      element("span", {}, name),
    );
    return { key, button, row: element("div", { className: "class" }, button) };
  }

  /** For a machine that is taught values, or nothing at all. */
  learner() {
    const inputs = Array.from({ length: this.machine.targets }, (_, n) => {
      const name = this.machine.targets > 1 ? `Right value ${n + 1}` : "The right value";
      return element("input", {
        type: "number",
        step: "any",
        required: true,
        placeholder: name,
        "aria-label": name,
      });
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.teach(inputs.length ? { targets: inputs.map((each) => each.valueAsNumber) } : {});
    };
    return element(
      "form",
      { className: "learn", onsubmit },
      ...inputs,
      element("button", {}, "Learn this frame"),
    );
  }

  inlet(label) {
    const { left, top, height } = this.lamps[label].button.getBoundingClientRect();
    const shown = this.body.getBoundingClientRect();
    return { left, y: clamp(top + height / 2, shown.top, shown.bottom) };
  }

  update(view) {
    const { network, classes } = this.machine;
    const sums = view.sums ?? [];
    const reach = network ? 1 : sums.reduce((most, each) => Math.max(most, Math.abs(each)), 1);
    const prefix =
      classes.length !== 2 ? "" : network ? "y = " : view.answer === null ? "Σ = " : "d = ";
    this.meters.forEach((each, n) =>
      each.set(sums[n], Math.max(reach, Math.abs(sums[n] ?? 0)), prefix),
    );
    this.lamps.forEach(({ button, row }, label) => {
      button.ariaPressed = String(label === view.answer);
      row.classList.toggle("taught", label === view.label);
    });
    this.readout.hidden = !view.readout.length;
    this.readout.replaceChildren(
      ...view.readout.map(([name, value]) => element("p", {}, name, element("output", {}, value))),
    );
    this.verdict.className = view.verdict?.tone ?? "";
    this.verdict.textContent = view.verdict?.text ?? this.hint(view);
    this.root.classList.toggle("active", view.sketching || view.stage === "decide");
  }

  hint({ sketching, ahead, label }) {
    if (sketching && ahead) return `Teaching here forgets the ${counted(ahead, "frame")} ahead`;
    if (sketching) return "Answered; nothing is learnt yet";
    return label === null ? "" : `The teacher holds ${this.machine.classes[label]}`;
  }
}
