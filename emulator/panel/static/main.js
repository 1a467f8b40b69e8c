// The page as a whole. It shows views and sends requests; the emulator does everything else.

import { Charts } from "./charts.js";
import { byId, element } from "./dom.js";
import { Inspector } from "./inspector.js";
import { download, isWaiting, onView, send } from "./link.js";
import { refresh } from "./paint.js";
import { dropPicture } from "./retina.js";
import { openSettings } from "./settings.js";
import { Stage } from "./stage.js";
import { Transport } from "./transport.js";

const STRIDES = { c: "cycle", s: "stage", f: "frame", p: "pass" };
const BUTTONS = {
  " ": "run",
  arrowleft: "back",
  arrowright: "forward",
  home: "first",
  end: "last",
  x: "clear",
  e: "example",
  "?": "help",
};
let machine, stage, view;

const transport = new Transport();
const pause = () => transport.pause();
const inspector = new Inspector(pause);
const charts = new Charts((values) => stage.retina.draw(values));
const mayLeave = () =>
  view.saved !== false ||
  confirm("The run has not been downloaded since you taught it. Start afresh?");

function install(described) {
  machine = described;
  document.title = `${machine.names[machine.number]} · neurocomputer`;
  byId("machines").replaceChildren(...machine.names.map((name) => element("option", {}, name)));
  byId("machines").selectedIndex = machine.number;
  byId("about").textContent = byId("about").title = machine.about || machine.summary || "";
  byId("command").textContent = machine.command;
  byId("unwired").hidden = machine.wired;
  byId("save-run").disabled = !machine.wired;
  for (const each of document.querySelectorAll(".wired")) each.hidden = !machine.wired;
  transport.suit(machine);
  stage = machine.wired ? new Stage(machine, transport) : null;
  charts.view = null;
  refresh();
}

onView((latest) => {
  view = latest;
  if (view.machine) install(view.machine);
  if (!machine.wired) return;
  inspector.update(view.inspector); // first, as it changes the room that the charts have
  stage.update(view);
  charts.update(view, machine);
  transport.update(view);
  if (!view.curve.whole && !transport.turn && !isWaiting()) send("look");
});

byId("machines").onchange = async ({ target }) => {
  pause();
  if (mayLeave()) await send("open", { number: target.selectedIndex });
  if (!isWaiting("open")) target.selectedIndex = machine.number;
};
byId("change").onclick = () => (pause(), openSettings(machine, mayLeave));
byId("save-program").onclick = () => download("program");
byId("save-run").onclick = () => download("run");
byId("help").onclick = () => byId("keys").showModal();
byId("theme").onclick = () => {
  localStorage.theme = document.documentElement.classList.toggle("light") ? "light" : "dark";
  refresh();
  if (stage) charts.update(view, machine);
};

// A picture may be dropped anywhere: a near miss would otherwise replace the page.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    byId("stage").classList.toggle("dropping", name === "dragover");
    const file = name === "drop" && event.dataTransfer.files[0];
    if (file) (pause(), dropPicture(file));
  });
}

// After the pointer has used a control, Space and the arrows go back to working the machine.
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true), true);
addEventListener("keydown", ({ key }) => (isPointing &&= key !== "Tab"), true);
for (const [name, controls] of [
  ["click", "button, canvas"],
  ["change", "select"],
  ["close", "button"],
]) {
  const release = () => {
    const used = document.activeElement;
    if (isPointing && used.matches(controls) && !used.closest("dialog")) used.blur();
  };
  addEventListener(name, release, true);
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (!stage || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest("dialog")) return;
  if (key === "escape") return void send("choose");
  const isTyping = target.matches("select, input:not([type=range])");
  const isTaken =
    key === " " ? target.matches("button") : key.length > 1 && target.matches("input");
  if (isTyping || isTaken) return;
  if (key in BUTTONS) byId(BUTTONS[key])?.click();
  else if (key in STRIDES) transport.step(STRIDES[key], event.shiftKey ? -1 : 1);
  else if (/^\d$/.test(key)) stage.decision.lamps.find((lamp) => lamp.key === key)?.button.click();
  else if (/^[-+=]$/.test(key)) transport.quicken(key === "-" ? -1 : 1);
  else return;
  event.preventDefault();
});

addEventListener("resize", refresh);
document.documentElement.classList.toggle("light", localStorage.theme === "light");
refresh();
send("look");
