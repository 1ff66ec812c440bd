// The tab that shows what was asked for.
import { h, patch } from "../dom.js";
import { brief, figure } from "../format.js";
import { asJson } from "../json.js";
import { card, copyButton, table } from "../widgets.js";

function range(spec) {
  if (spec.choices) return brief(spec.choices).slice(1, -1);
  if (spec.low === undefined) return spec.type === "binary" ? "false, true" : "";
  const parts = [
    `${figure(spec.low)} to ${figure(spec.high)}`,
    spec.step && `step ${spec.step}`,
    spec.log && "log",
  ];
  return parts.filter(Boolean).join(", ");
}

export function definitionTab(context) {
  const element = h("div.pair");
  async function refresh() {
    const { definition, submitted } = context.study;
    const row = ([name, spec]) =>
      h(
        "tr",
        h("td.wraps", name, spec.when && h("p.muted", `when ${spec.when}`)),
        h("td.muted", spec.type + (spec.size ? ` × ${spec.size}` : "")),
        h("td.wraps", h("code", range(spec))),
      );
    const constraints = (definition.constraints ?? []).map((each) => h("li", h("code", each)));
    const controls = copyButton("Copy", () => asJson(submitted));
    patch(
      element,
      card(
        "Search space",
        {},
        table(["Parameter", "Type", "Values"], Object.entries(definition.space).map(row)),
        constraints.length > 0 && [h("h3", "Constraints"), h("ul.sentences", constraints)],
      ),
      card(
        "As submitted",
        { about: "Submit it again to repeat the study", controls },
        h("pre", { tabindex: 0 }, asJson(submitted)),
      ),
    );
  }
  return { element, refresh };
}
