// The line to the emulator. Requests go one at a time, in order, and each brings back a view.

import { byId } from "./dom.js";

const SLOW_MS = 700;
const NOTE_MS = 6000;
const LATEST_WINS = new Set(["look", "goto", "draw", "choose"]);
const queue = [];
let edition = "";
let isSending = false;
let show = () => {};
let noteTimer;

export const onView = (listener) => (show = listener);
export const isWaiting = (name) => queue.some((each) => !name || each.name === name);
export const halt = () => fetch("lesson/halt", { method: "POST" }).catch(() => {});

export function tell(text, tone = "") {
  Object.assign(byId("note"), { textContent: text, className: tone, hidden: false });
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => (byId("note").hidden = true), NOTE_MS);
}

/** Resolves to the view, to null if a later request took its place, or to `{ error }`. */
export function send(name, body = {}) {
  return new Promise((resolve) => {
    if (LATEST_WINS.has(name) && queue.at(-1)?.name === name) queue.pop().resolve(null);
    queue.push({ name, body, resolve });
    if (!isSending) drain();
  });
}

async function drain() {
  isSending = true;
  document.body.ariaBusy = "true";
  try {
    while (queue.length) {
      const { name, body, resolve } = queue.shift();
      const reply = await patiently(exchange(name, body));
      resolve(reply);
      if (reply.error) {
        if (name !== "restart") tell(reply.error, "wrong"); // its dialog says so itself
        continue;
      }
      if (reply.note) tell(reply.note);
      edition = reply.edition;
      show(reply);
    }
  } finally {
    isSending = false;
    document.body.ariaBusy = "false";
  }
}

async function exchange(name, body) {
  let response;
  try {
    response = await fetch(`do/${name}${edition && `?edition=${edition}`}`, {
      method: "POST",
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
    return await response.json();
  } catch {
    return { error: `The emulator ${response ? "failed: see its terminal" : "does not answer"}.` };
  }
}

/** Says what the wait is for, once it is long. */
async function patiently(promise) {
  let isOver = false;
  const timer = setInterval(async () => {
    const { share } = await fetch("lesson/progress").then(
      (each) => each.json(),
      () => ({}),
    );
    byId("waiting").textContent = share
      ? `Teaching: ${Math.round(100 * share)}%`
      : "Working… A new kind of machine takes a few seconds to compile.";
    byId("waiting").hidden = isOver;
  }, SLOW_MS);
  const reply = await promise;
  clearInterval(timer);
  byId("waiting").hidden = isOver = true;
  return reply;
}

export async function download(what) {
  const response = await fetch(`download/${what}`).catch(() => null);
  if (!response?.ok) return tell(`The ${what} could not be downloaded.`, "wrong");
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").split('"')[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  send("look");
}
