// Canvases that keep their size, sharpness and colours in step with the page.

const NAMES = "card well edge text quiet unlit lamp accent plus minus right wrong".split(" ");
const easels = new Set();
export const ink = {};

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
export const faded = (hex, share) => `rgb(${channels(hex).join(" ")} / ${share})`;
export const classInk = (number) =>
  number < 0 ? ink.quiet : ink.classes[number % ink.classes.length];

function mixed(from, to, share) {
  const [a, b] = [channels(from), channels(to)];
  return [...a.map((each, n) => Math.round(each + (b[n] - each) * share)), 255];
}

const ramp = (colourOf) => Array.from({ length: 256 }, (_, code) => colourOf(code));

/** Read the theme, and paint everything again. */
export function refresh() {
  const style = getComputedStyle(document.documentElement);
  for (const name of NAMES) ink[name] = style.getPropertyValue(`--${name}`).trim();
  ink.classes = style.getPropertyValue("--classes").trim().split(" ");
  ink.rem = parseFloat(style.fontSize);
  ink.family = style.fontFamily;
  const signed = (plus) => (code) =>
    code
      ? mixed(ink.unlit, code > 128 ? plus : ink.minus, Math.abs(code - 128) / 127)
      : [0, 0, 0, 0];
  ink.ramps = {
    lamps: ramp((code) => mixed(ink.unlit, ink.lamp, code / 255)),
    weights: ramp(signed(ink.plus)),
    outputs: ramp(signed(ink.lamp)),
    classes: ramp((code) => mixed(ink.card, classInk(code), 0.24)),
  };
  for (const easel of easels) {
    if (easel.canvas.isConnected) easel.paint();
    else easels.delete(easel);
  }
}

export class Easel {
  /** `painter(pen, width, height)` works in CSS pixels. */
  constructor(canvas, painter) {
    Object.assign(this, { canvas, painter });
    easels.add(this);
    new ResizeObserver(() => this.paint()).observe(canvas);
  }

  paint() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    if (!width || !height) return;
    const pixels = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
      [canvas.width, canvas.height] = pixels;
    }
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = "round";
    this.painter(pen, width, height);
  }
}

export function write(pen, text, x, y, options = {}) {
  const { colour = ink.quiet, size = 0.85, align = "center", weight = 400, room } = options;
  Object.assign(pen, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  pen.font = `${weight} ${size * ink.rem}px ${ink.family}`;
  if (room === undefined || pen.measureText(text).width <= room) return pen.fillText(text, x, y);
  const kept = Math.floor((text.length * room) / pen.measureText(text).width) - 1;
  if (options.cuts && kept > 0) pen.fillText(`${text.slice(0, kept)}…`, x, y);
}

export function stroke(pen, points, colour, width = 1) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: (width * ink.rem) / 14 });
  pen.stroke();
}

export function disc(pen, x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

export function codesOf(plane) {
  if (!plane.codes) {
    const text = atob(plane.bytes);
    plane.codes = new Uint8Array(text.length);
    for (let n = 0; n < text.length; n++) plane.codes[n] = text.charCodeAt(n);
  }
  return plane.codes;
}

/** A pixel for each of the plane's bytes, stretched over a box. */
export function spread(pen, plane, colours, { x, y, width, height }) {
  const image = new ImageData(plane.columns, plane.rows);
  const words = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
  const [pixels, codes] = [new Uint32Array(image.data.buffer), codesOf(plane)];
  for (let n = 0; n < codes.length; n++) pixels[n] = words[codes[n]];
  const small = new OffscreenCanvas(plane.columns, plane.rows);
  small.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(small, x, y, width, height);
}
