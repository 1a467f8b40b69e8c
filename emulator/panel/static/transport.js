// Stepping, running and the timeline.

import { byId, clamp, element, grouped, guardEdits, offer } from "./dom.js";
import { halt, isWaiting, send } from "./link.js";

// A name, a stride, and how many of those in a second.
const SPEEDS = [
  ["3 cycles/s", "cycle", 3],
  ["30 cycles/s", "cycle", 30],
  ["3 stages/s", "stage", 3],
  ["2 frames/s", "frame", 2],
  ["20 frames/s", "frame", 20],
  ["300 frames/s", "frame", 300],
  ["2 passes/s", "pass", 2],
  ["20 passes/s", "pass", 20],
  ["500 passes/s", "pass", 500],
];
const SMALL_SPEED = 2;
const USUAL_SPEED = 5;
const STOPS = {
  converged: ["Converged", "right"],
  cycling: ["Cycling: the weights repeat", "wrong"],
  "epoch-limit": ["All passes made", "accent"],
  "no-examples": ["No examples: draw and teach, or give --data", "accent"],
};
const LEAST_MS = 30; // between views while running
const MOST_MS = 250; // of running that one request may make up for
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export class Transport {
  constructor() {
    this.turn = null; // a token for the present spell of running
    byId("speed").append(...SPEEDS.map(([name]) => element("option", {}, name)));
    byId("run").onclick = () => this.toggle();
    byId("first").onclick = () => this.goto(-1);
    byId("last").onclick = () => this.goto(Number.MAX_SAFE_INTEGER);
    byId("back").onclick = () => this.step(byId("stride").value, -1);
    byId("forward").onclick = () => this.step(byId("stride").value, 1);
    guardEdits(byId("timeline")).oninput = ({ target }) => this.goto(target.valueAsNumber);
    guardEdits(byId("cycle")).onchange = ({ target }) =>
      this.goto(Math.trunc(target.valueAsNumber || 0));
  }

  suit(machine) {
    this.pause();
    const isSmall = machine.wired && machine.examples <= 16;
    byId("speed").selectedIndex = isSmall ? SMALL_SPEED + machine.network * 2 : USUAL_SPEED;
  }

  quicken(by) {
    byId("speed").selectedIndex = clamp(byId("speed").selectedIndex + by, 0, SPEEDS.length - 1);
  }

  goto(cycle) {
    this.pause();
    send("goto", { cycle });
  }

  step(by, count) {
    this.pause();
    send("step", { by, count });
  }

  /** At a speed of cycles or stages, the taught frame is then played through. */
  async teach(body) {
    this.pause();
    const view = await send("teach", body);
    const isSlow = ["cycle", "stage"].includes(SPEEDS[byId("speed").selectedIndex][1]);
    if (!view.error && isSlow && !isWaiting()) this.run(view.entered, view.cycle);
  }

  get isOver() {
    return this.view.stop && this.view.cycle >= this.view.last;
  }

  toggle() {
    if (!this.turn) return this.run(this.isOver ? -1 : null, Infinity);
    this.pause();
    if (!byId("waiting").hidden) halt();
  }

  pause() {
    this.turn = null;
    byId("run").textContent = "Run";
  }

  async run(from, to) {
    const turn = (this.turn = Symbol());
    byId("run").textContent = "Pause";
    if (from !== null) await send("goto", { cycle: from });
    let [owed, then] = [from === null ? 1 : 0, performance.now()];
    while (this.turn === turn) {
      const [, by, rate] = SPEEDS[byId("speed").selectedIndex];
      const now = performance.now();
      owed += (rate * Math.min(MOST_MS, now - then)) / 1000;
      then = now;
      const count = Math.min(Math.floor(owed), to === Infinity ? to : 1);
      owed %= 1;
      const reply = count && (await send("step", { by, count }));
      const hasEnded = reply && (reply.error || this.isOver || reply.cycle >= to);
      if (hasEnded && this.turn === turn) this.pause();
      await sleep(LEAST_MS - (performance.now() - now));
    }
  }

  update(view) {
    this.view = view;
    const { cycle, last, frame, pass, stage, stop } = view;
    byId("timeline").max = byId("cycle").max = last;
    offer(byId("timeline"), cycle);
    offer(byId("cycle"), cycle);
    const where = [
      pass ? `Pass ${grouped(pass)}` : "Streamed",
      `frame ${grouped(frame ?? 0)}`,
      stage,
    ];
    const idle = cycle < 0 ? "Before the first cycle" : "Between frames";
    byId("where").textContent = byId("timeline").ariaValueText =
      frame === null ? idle : where.join(" · ");
    [byId("stop").textContent, byId("stop").className] = (this.isOver && STOPS[stop]) || ["", ""];
  }
}
