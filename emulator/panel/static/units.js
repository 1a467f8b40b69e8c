// The parts between retina and decision. A `socket` is where a wire meets one of their units.

import { counted, grouped, part, sheet } from "./dom.js";
import { Grid } from "./grid.js";
import { send } from "./link.js";

export class Association {
  constructor(keys) {
    Object.assign(this, { keys }, part({ id: "a-units" }, "A-units", grouped(keys.units)));
    const [rows, columns] = keys.shape;
    const onPick = (row, column) =>
      send("choose", { unit: Math.min(keys.units - 1, (row * columns + column) * keys.stride) });
    const options = { ramp: "lamps", square: true, round: true, label: "A-units", onPick };
    this.grid = new Grid(rows, columns, options);
    this.body.append(sheet(this.grid.canvas));
  }

  placeOf(unit) {
    const lamp = Math.floor(unit / this.keys.stride);
    return [Math.floor(lamp / this.grid.columns), lamp % this.grid.columns];
  }

  socket(unit) {
    return {
      ...this.grid.spot(...this.placeOf(unit)),
      lit: this.grid.code(...this.placeOf(unit)) > 0,
    };
  }

  inlet(unit) {
    return this.socket(unit);
  }

  update({ association, inspector, stage, sketching }) {
    const chosen = inspector?.kind === "unit" ? this.placeOf(inspector.unit) : null;
    this.grid.show(association, { chosen });
    this.isReached = association.firing !== null;
    const sample = this.keys.stride > 1 ? `; 1 in ${this.keys.stride} shown` : "";
    this.foot.textContent = this.isReached
      ? `${grouped(association.firing)} firing${sample}`
      : "Click one for its wires";
    this.root.classList.toggle("active", !sketching && stage === "associate");
  }
}

export class Layer {
  constructor(keys, place, isNetwork) {
    const [title, caption] = isNetwork
      ? [keys.name, counted(keys.units, "unit")]
      : ["Weight registers", ""];
    Object.assign(this, { keys, place, isNetwork }, part({ className: "layer" }, title, caption));
    const [down, across] = keys.strides;
    const [rows, columns] = [Math.ceil(keys.units / down), Math.ceil(keys.inputs / across)];
    const onPick = (row, column) => {
      const there = [...Array(columns).keys()].filter((each) => this.weights.code(row, each));
      const [nearest] = there.sort((a, b) => Math.abs(a - column) - Math.abs(b - column)); // past any gap
      if (there.length)
        send("choose", { unit: keys.first + row * down, address: nearest * across });
    };
    const label = `Registers of ${keys.name}`;
    this.weights = new Grid(rows, columns, { ramp: "weights", names: keys.names, label, onPick });
    this.body.append(sheet(this.weights.canvas));
    this.foot.append(
      keys.caption + (down * across > 1 ? `; 1 in ${grouped(down * across)} shown` : ""),
    );
    if (!isNetwork) return;
    const options = {
      ramp: "outputs",
      square: Boolean(keys.shape),
      label: `Outputs of ${keys.name}`,
    };
    this.outputs = new Grid(...(keys.shape ?? [rows, 1]), { ...options, round: true });
    if (!keys.shape) {
      // Each lamp stays level with its unit's row.
      const level = () => ({ ...this.weights.box, x: 0, width: this.outputs.canvas.clientWidth });
      Object.defineProperty(this.outputs, "box", { get: level });
    }
    this.body.append(sheet(this.outputs.canvas, "outputs"));
    this.body.classList.toggle("stacked", Boolean(keys.shape));
  }

  placeOf(unit) {
    const { shape, strides } = this.keys;
    return shape
      ? [Math.floor(unit / shape[1]), unit % shape[1]]
      : [Math.floor(unit / strides[0]), 0];
  }

  socket(unit) {
    const [grid, place] = [this.outputs ?? this.weights, this.placeOf(unit)];
    const lit = Math.abs((this.outputs?.code(...place) ?? 128) - 128) > 16;
    return { ...grid.spot(...place), right: this.body.getBoundingClientRect().right, lit };
  }

  inlet(unit) {
    const { y } = (this.keys.shape ? this.outputs : this.weights).spot(...this.placeOf(unit));
    return { y, left: this.body.getBoundingClientRect().left };
  }

  update({ layers, inspector, sums }) {
    const { weights, numbers, sweep, outputs } = layers[this.place];
    const { first, units, strides } = this.keys;
    const unit = inspector?.kind === "register" ? inspector.unit - first : -1;
    const chosen =
      unit >= 0 && unit < units
        ? [unit, inspector.address].map((each, axis) => Math.floor(each / strides[axis]))
        : null;
    this.weights.show(weights, { numbers, sweep, chosen });
    this.outputs?.show(outputs);
    this.isReached = Boolean(sweep || (this.isNetwork ? outputs : sums));
    this.root.classList.toggle("active", Boolean(sweep));
  }
}
