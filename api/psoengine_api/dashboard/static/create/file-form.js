// A study from YAML or JSON.
import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { button, card, notice } from "../widgets.js";
import { clearFaults, field, showFaults, startingForm } from "./faults.js";

const EXAMPLE = `name: rastrigin
objective: {kind: formula, expression: rastrigin(x)}
space:
  x: {type: float, low: -5.12, high: 5.12, size: 4}
stop: {trials: 300}
`;

export function fileForm(text) {
  const editor = h("textarea", { rows: 18, spellcheck: "false", placeholder: EXAMPLE }, text);
  const verdict = h("div.stack");

  function vet() {
    clearFaults(form);
    fill(verdict);
    return send("POST", "/studies/preview", { text: editor.value });
  }

  async function check() {
    try {
      const { definition, strategy, notes } = await vet();
      const parameters = plural(Object.keys(definition.space).length, "parameter");
      fill(
        verdict,
        notice("good", `Ready: ${parameters}, searched by the ${strategy} swarm.`),
        notes.map((note) => h("p.muted", note)),
      );
    } catch (problem) {
      showFaults(form, problem);
    }
  }

  function useExample() {
    editor.value = EXAMPLE;
  }

  const form = startingForm(
    async () => send("POST", "/studies", (await vet()).submitted),
    card(
      "Definition",
      {
        about: "YAML or JSON, as for psoengine submit",
        controls: !text && button("Use the example", useExample),
      },
      h("div.stack", field("Study file", "", editor), verdict),
    ),
    h("div.controls.end", button("Check", check), h("button.primary", { type: "submit" }, "Start study")),
  );
  return form;
}
