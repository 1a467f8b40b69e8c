// Axes for the charts.

import { faded, ink, stroke, write } from "./paint.js";

const compact = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 4,
});
export const brief = (value) => compact.format(value || 0).replace("-", "−");

/** Round numbers from `low` to `high`: about `count` of them. */
export function ticks(low, high, count, least = 0) {
  const rough = (high - low) / Math.max(1, count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, power * [1, 2, 5, 10].find((each) => each * power >= rough));
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Number.isFinite(length) ? Array.from({ length }, (_, n) => (first + n) * step) : [];
}

/** Draws the axes, and gives `at(x, y)` in pixels and the `box` that they enclose. */
export function axes(pen, width, height, [across, up], options = {}) {
  const { spell = brief, whole = [], margin = 2.7 } = options;
  const box = { x: margin * ink.rem, y: 0.5 * ink.rem };
  Object.assign(box, { width: width - box.x - 0.8 * ink.rem, height: height - 1.8 * ink.rem });
  const at = (x, y) => [
    box.x + ((x - across[0]) / (across[1] - across[0])) * box.width,
    box.y + ((up[1] - y) / (up[1] - up[0])) * box.height,
  ];
  for (const y of ticks(...up, Math.max(2, box.height / (2 * ink.rem)), whole[1])) {
    stroke(pen, [at(across[0], y), at(across[1], y)], faded(ink.quiet, 0.16));
    write(pen, spell(y), box.x - 0.4 * ink.rem, at(0, y)[1], { align: "right" });
  }
  for (const x of ticks(...across, box.width / (3.6 * ink.rem), whole[0])) {
    write(pen, brief(x), at(x, 0)[0], height - 0.5 * ink.rem);
  }
  return { at, box };
}
