// The learning curve, the timing diagram and the portrait.

import { axes, brief, ticks } from "./axes.js";
import { byId, element, grouped } from "./dom.js";
import { Easel, classInk, disc, faded, ink, spread, stroke, write } from "./paint.js";

const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

function paintCurve(pen, width, height, { frames, bars, points, measure }) {
  const isShare = !measure || measure === "accuracy";
  const top = isShare ? 1 : 1.05 * Math.max(...points.map((point) => point[1])) || 1;
  const options = { spell: isShare ? percent : brief, whole: [1], margin: 3 };
  const { at } = axes(
    pen,
    width,
    height,
    [
      [0, Math.max(4, frames)],
      [0, top],
    ],
    options,
  );
  let start = 0;
  pen.fillStyle = faded(ink.minus, 0.36);
  for (const [count, corrections] of isShare ? bars : []) {
    const [[left, y], [right, floor]] = [at(start, corrections / count), at((start += count), 0)];
    const gap = right - left > 5 ? 1 : 0;
    pen.fillRect(left + gap, y, Math.max(1.5, right - left - 2 * gap), floor - y);
  }
  if (!points.length) return;
  stroke(
    pen,
    points.map((point) => at(...point)),
    ink.lamp,
    2.2,
  );
  disc(pen, ...at(...points.at(-1)), 0.28 * ink.rem, ink.lamp);
}

function captionCurve({ points, measure, of }) {
  const latest = points.at(-1)?.[1];
  const score =
    measure === "accuracy"
      ? `${percent(latest)} right`
      : `${measure} ${Number(latest?.toPrecision(3))}`;
  const hasBars = !measure || measure === "accuracy";
  byId("score").textContent = measure && score;
  byId("curve-key").replaceChildren(
    measure && element("span", { className: "accent" }, `━ on ${of}`),
    hasBars ? element("span", { className: "minus" }, "■ corrected") : "",
    element("span", {}, "→ frames"),
  );
}

function paintTiming(pen, width, height, { start, end, rows }, cycle) {
  const longest = Math.max(...rows.map((row) => row.name.length));
  const left = Math.min(width / 3, (0.5 * longest + 0.6) * ink.rem);
  const each = (width - left - 2) / (end - start);
  const x = (at) => left + (Math.max(start, Math.min(at, cycle + 1)) - start) * each;
  const hasClock = each >= 4;
  const high = (height - 1.3 * ink.rem) / (rows.length + hasClock);
  const size = Math.min(0.85, (0.95 * high) / ink.rem);
  const digits = grouped(end).length;
  for (const at of ticks(start, end - 1, (width - left) / ((0.6 * digits + 1.6) * ink.rem), 1)) {
    const place = left + (at - start) * each;
    stroke(
      pen,
      [
        [place, 0],
        [place, height - 1.2 * ink.rem],
      ],
      faded(ink.quiet, 0.16),
    );
    write(pen, grouped(at), place, height - 0.5 * ink.rem, { room: 2 * (width - place) });
  }
  const colours = {
    bus: ink.quiet,
    read: ink.right,
    write: ink.wrong,
    answer: ink.lamp,
    clock: ink.quiet,
  };
  const beats = Array.from({ length: hasClock ? end - start : 0 }, (_, n) => [
    start + n,
    start + n + 0.5,
  ]);
  [...(hasClock ? [{ name: "clock", kind: "clock", spans: beats }] : []), ...rows].forEach(
    (row, n) => {
      const [top, floor, colour] = [(n + 0.14) * high, (n + 0.86) * high, colours[row.kind]];
      const isBus = row.kind === "bus" || row.kind === "answer";
      const label = { align: "right", size, room: left - 0.4 * ink.rem, cuts: true };
      write(pen, row.name, left - 0.4 * ink.rem, (n + 0.5) * high, label);
      const level = [[x(start), floor]];
      for (const [from, to, text] of row.spans.filter(
        (span) => span[0] <= cycle && span[1] > start,
      )) {
        const [a, b] = [x(from), Math.max(x(from) + 1, x(to))];
        const [middle, slant] = [(top + floor) / 2, isBus ? Math.min(3, (b - a) / 2) : 0];
        pen.fillStyle = faded(colour, row.kind === "clock" ? 0 : 0.2);
        pen.fillRect(a + slant / 2, top, b - a - slant, floor - top);
        level.push([a, floor], [a, top], [b, top], [b, floor]);
        if (!isBus) continue;
        const upper = [
          [a, middle],
          [a + slant, top],
          [b - slant, top],
          [b, middle],
        ];
        stroke(pen, [...upper, [b - slant, floor], [a + slant, floor], [a, middle]], colour);
        write(pen, text.replace(/^-/, "−"), (a + b) / 2, middle + 0.5, {
          colour: ink.text,
          size: 0.92 * size,
          room: b - a - 2,
        });
      }
      if (!isBus) stroke(pen, [...level, [x(end), floor]], colour, row.kind === "clock" ? 1 : 1.3);
    },
  );
  stroke(
    pen,
    [
      [x(end), 0],
      [x(end), height - 1.2 * ink.rem],
    ],
    ink.text,
    1.3,
  );
}

function paintTiles(pen, width, height, { tiles, across: given }) {
  const { rows, columns } = tiles[0];
  const [caption, gap] = [1.25 * ink.rem, 0.5 * ink.rem];
  const shape = Math.min(3, Math.max(0.75, columns / rows)); // of a tile: wide over high
  const tallWith = (across) =>
    Math.min((width / across - gap) / shape, height / Math.ceil(tiles.length / across) - caption);
  const across =
    given ??
    tiles.map((_, n) => n + 1).reduce((best, n) => (tallWith(n) > tallWith(best) ? n : best));
  const tall = tallWith(across);
  const top = (height - Math.ceil(tiles.length / across) * (tall + caption)) / 2;
  const pitch = Math.min(width / across, tall * shape + 3 * gap);
  tiles.forEach((tile, n) => {
    const middle = width / 2 + ((n % across) + 0.5 - across / 2) * pitch;
    const y = top + Math.floor(n / across) * (tall + caption) + caption;
    write(pen, tile.name, middle, y - 0.5 * caption, { room: pitch - 4, cuts: true });
    const box = { x: middle - (tall * shape) / 2, y, width: tall * shape, height: tall };
    spread(pen, tile, ink.ramps.weights, box);
  });
}

function paintPlot(pen, width, height, plot, probe) {
  const { bounds, field, dots = [], guides = [], lines = [], marks = [] } = plot;
  const { at, box } = axes(pen, width, height, bounds);
  if (field) spread(pen, field, ink.ramps.classes, box);
  pen.beginPath();
  pen.rect(box.x, box.y, box.width, box.height);
  pen.clip();
  const placed = (points) => points.map((point) => at(...point));
  for (const points of guides) stroke(pen, placed(points), faded(ink.quiet, 0.8));
  const radius = (dots.length < 30 ? 0.45 : 0.19) * ink.rem;
  for (const [x, y, label] of dots) disc(pen, ...at(x, y), radius, faded(classInk(label), 0.9));
  for (const points of lines)
    stroke(pen, placed(points), guides.length ? ink.lamp : faded(ink.text, 0.7), 1.2);
  for (const mark of placed(marks))
    disc(pen, ...mark, (marks.length < 20 ? 0.3 : 0.14) * ink.rem, ink.text);
  if (field && probe) {
    pen.beginPath();
    pen.arc(...at(...probe), 0.75 * ink.rem, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: ink.text, lineWidth: 2 });
    pen.stroke();
  }
  return box;
}

export class Charts {
  /** `onPoint(values)` is for a click on the plane of two inputs. */
  constructor(onPoint) {
    const easel = (id, painter) =>
      new Easel(byId(id), (...sheet) => this.view && painter(sheet, this.view));
    this.easels = [
      easel("curve", (sheet, view) => paintCurve(...sheet, view.curve)),
      easel("timing", (sheet, view) => paintTiming(...sheet, view.timing, view.cycle)),
      easel("portrait", (sheet, { portrait, retina, sketching, frame }) => {
        if (portrait.tiles) paintTiles(...sheet, portrait);
        else
          this.box = paintPlot(...sheet, portrait, (sketching || frame !== null) && retina.values);
      }),
    ];
    byId("portrait").addEventListener("click", ({ offsetX, offsetY }) => {
      const { field, bounds } = this.view.portrait;
      if (!field) return;
      const { x, y, width, height } = this.box;
      const shares = [(offsetX - x) / width, 1 - (offsetY - y) / height];
      onPoint(bounds.map(([low, high], axis) => low + shares[axis] * (high - low)));
    });
  }

  update(view, machine) {
    this.view = view;
    const { title, axes: names, dots } = view.portrait;
    const legend = (dots?.length ? machine.known.slice(0, 6) : []).map((name, label) => {
      const entry = element("span", {}, `● ${name}`);
      entry.style.color = classInk(label);
      return entry;
    });
    captionCurve(view.curve);
    byId("portrait-title").textContent = title;
    byId("portrait-axes").textContent = names ? `→ ${names[0]}, ↑ ${names[1]}` : "";
    byId("portrait-key").replaceChildren(...legend);
    byId("portrait-key").hidden = !legend.length;
    byId("portrait").style.cursor = view.portrait.field ? "crosshair" : "";
    for (const easel of this.easels) easel.paint();
  }
}
