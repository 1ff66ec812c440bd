// Shows the server's complaints at the fields that they name.
import { h } from "../dom.js";
import { capitalised } from "../format.js";

/** A labelled control for the definition's field `path`. */
export function field(label, path, control, hint) {
  control.ariaLabel = label;
  return h("label.field", { "data-field": path }, label, control, hint && h("small", hint));
}

export function clearFaults(form) {
  for (const fault of form.querySelectorAll(".fault")) fault.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Each fault goes to the element whose `data-field` is the longest start of its field; "" takes the rest. */
export function showFaults(form, problem) {
  clearFaults(form);
  const places = [...form.querySelectorAll("[data-field]")].filter((place) => !place.closest("[hidden]"));
  places.sort((a, b) => b.dataset.field.length - a.dataset.field.length);
  const faults = problem.errors?.length ? problem.errors : [{ field: "", rule: problem.message }];
  const shown = faults.map(({ field: path, rule, value }) => {
    const place = places.find(({ dataset }) => !dataset.field || `${path}.`.startsWith(`${dataset.field}.`));
    const text = place.dataset.field === path ? capitalised(rule) : `${path}: ${rule}`;
    const controls = place.querySelectorAll("input, select, textarea");
    if (controls.length === 1) controls[0].ariaInvalid = "true";
    place.closest("details")?.setAttribute("open", "");
    return place.appendChild(h("span.fault", { role: "alert" }, value ? `${text} (got ${value})` : text));
  });
  shown[0].scrollIntoView({ block: "nearest" });
}

/** A form that opens the study which `start()` submits, or shows why it was refused. */
export function startingForm(start, ...content) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const submit = form.querySelector("[type=submit]");
    submit.disabled = true;
    try {
      location.hash = `#/studies/${(await start()).id}`;
    } catch (problem) {
      showFaults(form, problem);
    }
    submit.disabled = false;
  };
  // Enter settles a field. Only the button starts the study.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.target.type !== "text") return;
    event.preventDefault();
    event.target.blur();
    event.target.focus();
  };
  const form = h("form.stack", { onsubmit, onkeydown, novalidate: true }, content);
  return form;
}
