// A plane of cells on a canvas, which pointer and keyboard can move over.

import { clamp, element } from "./dom.js";
import { Easel, codesOf, disc, faded, ink, spread, write } from "./paint.js";

export const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};
const ROOMY = 7; // pixels of a cell that is drawn on its own

export class Grid {
  /** Options: `ramp`, `square`, `round`, `names` of columns, `label`, and `onPick(row, column)`. */
  constructor(rows, columns, options) {
    Object.assign(this, { rows, columns, place: [0, 0], chosen: null }, options);
    this.canvas = element("canvas", { role: "img", "aria-label": this.label });
    this.easel = new Easel(this.canvas, (pen) => this.paint(pen));
    if (!this.onPick) return;
    Object.assign(this.canvas, { tabIndex: 0, role: "application" });
    this.canvas.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    for (const name of ["focus", "blur"])
      this.canvas.addEventListener(name, () => this.easel.paint());
  }

  /** `sweep` is [from, to, writes], as shares of a row. */
  show(plane, { numbers = null, sweep = null, chosen = null } = {}) {
    Object.assign(this, { plane, numbers, sweep, chosen });
    this.easel.paint();
  }

  /** Where the cells are, within the canvas. */
  get box() {
    const [across, down] = [this.canvas.clientWidth, this.canvas.clientHeight];
    let width = across;
    let height = Math.min(down, this.rows * 5.5 * ink.rem);
    if (this.square) {
      const side = Math.min(across / this.columns, down / this.rows);
      [width, height] = [side * this.columns, side * this.rows];
    } else if (this.names) height = Math.min(height, down - 2.8 * ink.rem);
    return { x: (across - width) / 2, y: (down - height) / 2, width, height };
  }

  /** In the window: the middle of a cell, and the edges of them all. */
  spot(row, column) {
    const [{ left, top }, { x, y, width, height }] = [
      this.canvas.getBoundingClientRect(),
      this.box,
    ];
    return {
      x: left + x + ((column + 0.5) * width) / this.columns,
      y: top + y + ((row + 0.5) * height) / this.rows,
      left: left + x,
      right: left + x + width,
    };
  }

  code(row, column) {
    return this.plane ? codesOf(this.plane)[row * this.columns + column] : undefined;
  }

  /** Row and column under a pointer, with their fractions. */
  under(event) {
    const [{ left, top }, { x, y, width, height }] = [
      this.canvas.getBoundingClientRect(),
      this.box,
    ];
    return [
      ((event.clientY - top - y) / height) * this.rows,
      ((event.clientX - left - x) / width) * this.columns,
    ];
  }

  moveTo(row, column) {
    this.place = [
      clamp(Math.floor(row), 0, this.rows - 1),
      clamp(Math.floor(column), 0, this.columns - 1),
    ];
    this.easel.paint();
  }

  onPress(event) {
    this.moveTo(...this.under(event));
    this.onPick(...this.place);
  }

  onKey(event) {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== "Enter") return;
    event.preventDefault();
    if (arrow) this.moveTo(this.place[0] + arrow[0], this.place[1] + arrow[1]);
    if (!arrow || this.chosen) this.onPick(...this.place);
  }

  paint(pen) {
    const { box, rows, columns } = this;
    const [wide, high] = [box.width / columns, box.height / rows];
    const colours = ink.ramps[this.ramp];
    const cell = (row, column) => [box.x + column * wide, box.y + row * high, wide, high];
    if (Math.min(wide, high) >= ROOMY) {
      for (let row = 0; row < rows; row++) {
        for (let column = 0; column < columns; column++) {
          this.paintCell(pen, cell(row, column), this.code(row, column), row * columns + column);
        }
      }
    } else if (this.plane) {
      spread(pen, this.plane, colours, box);
      pen.fillStyle = ink.card;
      for (let row = 1; row < rows && high > 2 * ROOMY; row++) {
        pen.fillRect(box.x, box.y + row * high - high / 12, box.width, high / 6);
      }
    } else {
      pen.fillStyle = ink.unlit;
      pen.fillRect(box.x, box.y, box.width, box.height);
    }
    this.names?.forEach((name, column) => {
      const options = { room: wide - 2, cuts: true, size: 0.9 };
      write(pen, name, box.x + (column + 0.5) * wide, box.y - 0.7 * ink.rem, options);
    });
    if (this.sweep && this.sweep[1] > this.sweep[0]) {
      const [from, to, writes] = this.sweep;
      const area = [
        box.x + from * box.width,
        box.y,
        Math.max(2, (to - from) * box.width),
        box.height,
      ];
      pen.fillStyle = faded(ink.text, 0.12);
      pen.fillRect(...area);
      outline(pen, area, writes ? ink.wrong : ink.right);
    }
    if (this.chosen) outline(pen, cell(...this.chosen), ink.text);
    if (this.canvas.matches(":focus-visible")) outline(pen, cell(...this.place), ink.right);
  }

  paintCell(pen, [x, y, wide, high], code, index) {
    const [red, green, blue, opacity] = ink.ramps[this.ramp][code] ?? [];
    const colour = code === undefined ? ink.unlit : `rgb(${red} ${green} ${blue} / ${opacity})`;
    const side = Math.min(wide, high);
    if (this.round) return disc(pen, x + wide / 2, y + high / 2, side * 0.41, colour);
    const gap = clamp(side / 22, 0.5, 2.5);
    pen.beginPath();
    pen.roundRect(x + gap, y + gap, wide - 2 * gap, high - 2 * gap, 3 * gap);
    pen.fillStyle = colour;
    pen.fill();
    if (!this.numbers || !opacity || high < ink.rem) return;
    const longest = Math.max(2, ...this.numbers.map((each) => each.length));
    const size = Math.min(1.7, (0.55 * high) / ink.rem, (1.5 * wide) / longest / ink.rem);
    const isPale = 0.3 * red + 0.59 * green + 0.11 * blue > 125;
    const options = { colour: isPale ? "#10141c" : "#ffffff", size, weight: 700 };
    if (size > 0.65)
      write(pen, this.numbers[index].replace("-", "−"), x + wide / 2, y + high / 2, options);
  }
}

function outline(pen, [x, y, width, height], colour) {
  const [wide, high] = [Math.max(width, 7), Math.max(height, 7)];
  pen.beginPath();
  pen.roundRect(x + (width - wide) / 2 + 1, y + (height - high) / 2 + 1, wide - 2, high - 2, 4);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
  pen.stroke();
}
