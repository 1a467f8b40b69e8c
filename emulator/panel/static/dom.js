// Making elements. Text goes in as text nodes, so that a label can never be markup.

export const byId = (id) => document.getElementById(id);

/** `properties` are set on the element; those with a hyphen, and `role`, are attributes. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const sheet = (canvas, className = "") =>
  element("div", { className: `sheet ${className}` }, canvas);

/** One of the machine's parts: a heading with a pilot lamp, a body and a foot. */
export function part(properties, title, caption) {
  const small = element("small", {}, caption);
  const body = element("div", { className: "body" });
  const foot = element("div", { className: "foot" });
  const heading = element("h2", { title: `${title} ${caption}` }, title, small);
  const root = element("section", properties, heading, body, foot);
  root.classList.add("part");
  return { root, body, foot };
}

export const grouped = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Leave alone a field that is being typed in or dragged. */
export function offer(input, value) {
  if (!input.dataset.edited) input.value = value;
}

export function guardEdits(input) {
  input.addEventListener("input", () => (input.dataset.edited = "yes"));
  for (const ending of ["change", "blur"]) {
    input.addEventListener(ending, () => delete input.dataset.edited);
  }
  return input;
}
