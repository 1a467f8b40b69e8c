// The dialog that changes a machine's keys. The emulator says which keys there are.

import { byId, element } from "./dom.js";
import { send } from "./link.js";

function fieldFor({ key, name, value, help, choices, foremost }) {
  const options = choices?.length && (value ? choices : ["", ...choices]);
  const input = options
    ? element(
        "select",
        {},
        ...options.map((each) => element("option", { value: each }, each || "—")),
      )
    : element("input", { type: "text", placeholder: "default", autocomplete: "off" });
  Object.assign(input, { name: key, value });
  input.dataset.was = value;
  const properties = { className: foremost ? "" : "further", title: help.replaceAll("`", "") };
  return element("label", properties, name.replaceAll("_", " "), input);
}

function groupFor({ name, fitted, fields }) {
  const isFurther = !fields.some((field) => field.foremost);
  const set = element("fieldset", { disabled: fitted === false });
  let title = name || "program";
  if (fitted !== null) {
    const box = element("input", { type: "checkbox", name, checked: fitted });
    box.onchange = () => (set.disabled = !box.checked);
    title = element("label", {}, box, ` ${name}`);
  }
  set.classList.toggle("further", isFurther && !fitted);
  set.append(element("legend", {}, title), ...fields.map(fieldFor));
  return set;
}

/** `mayLeave()` says whether the present machine may be given up. */
export function openSettings(machine, mayLeave) {
  const dialog = byId("settings");
  byId("groups").replaceChildren(...machine.form.map(groupFor));
  byId("summary").textContent = machine.summary ?? "";
  byId("refusal").textContent = "";
  byId("every-key").onchange = ({ target }) =>
    byId("groups").classList.toggle("whole", target.checked);
  byId("cancel").onclick = () => dialog.close();
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    const settings = {};
    for (const input of byId("groups").querySelectorAll("[name]")) {
      if (input.type === "checkbox") settings[input.name] = input.checked;
      else if (input.value !== input.dataset.was) settings[input.name] = input.value;
    }
    if (!mayLeave()) return;
    const { error } = await send("restart", { settings });
    if (error) byId("refusal").textContent = error;
    else dialog.close();
  };
  dialog.showModal();
}
