// The tab that shows what was asked for.
import { h, patch } from "../dom.js";
import { brief, figure } from "../format.js";
import { asJson } from "../json.js";
import { card, copyButton } from "../widgets.js";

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
        "div.parameter",
        h("div", h("code", name), spec.when && h("p.muted", `when ${spec.when}`)),
        h("p", h("span.muted", `${spec.type}${spec.size ? ` × ${spec.size}` : ""} `), range(spec)),
      );
    const constraints = (definition.constraints ?? []).map((each) => h("li", h("code", each)));
    const controls = copyButton("Copy", () => asJson(submitted));
    patch(
      element,
      card(
        "Search space",
        {},
        Object.entries(definition.space).map(row),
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
