// The suggested space, with its ranges and choices open to change.
import { fill, h } from "../dom.js";
import { brief } from "../format.js";
import { field } from "./faults.js";

/** What is no number goes as typed, for the server to name. */
export function typedNumber(text) {
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function spaceEditor() {
  const element = h("div.space", { "data-field": "space" });
  let space;
  let isEdited = false;

  function change(name, key, value) {
    space[name] = { ...space[name], [key]: value };
    isEdited = true;
  }

  function bound(name, key, label) {
    const input = h("input", {
      value: space[name][key],
      inputmode: "decimal",
      oninput: () => change(name, key, typedNumber(input.value)),
    });
    const labelled = field(label, `space.${name}.${key}`, input);
    input.ariaLabel = `${name} ${key}`;
    return labelled;
  }

  function ticked(label, checked, onchange) {
    return h(
      "label.inline",
      h("input", { type: "checkbox", checked, onchange: ({ target }) => onchange(target.checked) }),
      label,
    );
  }

  function controls(name, spec) {
    if (spec.choices) {
      const kept = spec.choices.map(() => true);
      return spec.choices.map((choice, index) =>
        ticked(brief(choice), true, (isKept) => {
          kept[index] = isKept;
          change(
            name,
            "choices",
            spec.choices.filter((_, each) => kept[each]),
          );
        }),
      );
    }
    if (spec.low === undefined) return h("span.muted", spec.type === "binary" ? "true or false" : spec.type);
    return [
      bound(name, "low", "From"),
      bound(name, "high", "To"),
      ticked("log scale", spec.log === true, (log) => change(name, "log", log)),
    ];
  }

  function show(suggested) {
    space = { ...suggested };
    isEdited = false;
    const row = ([name, spec]) =>
      h(
        "div.parameter",
        { "data-field": `space.${name}`, role: "group", "aria-label": name },
        h("div", h("code", name), spec.when && h("p.muted", `when ${spec.when}`)),
        h("div.controls", controls(name, spec)),
      );
    fill(element, Object.entries(suggested).map(row));
  }

  /** `edited()` is undefined while the suggestion stands, so that the study keeps its defaults. */
  return { element, show, edited: () => (isEdited ? space : undefined) };
}
