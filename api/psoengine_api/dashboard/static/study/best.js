// The best trial's parameters.
import { fraction } from "../charts/scales.js";
import { h } from "../dom.js";
import { brief, count, nameParts } from "../format.js";
import { asJson, asPython, plain } from "../json.js";
import { copyButton, facts, notice, parameterName } from "../widgets.js";

const NEAR = 0.01;
const MOST_SHOWN = 60;

/** The bounds, `lower` and `upper`, that the value or any of its elements sits on. */
function boundsReached(spec, value) {
  const isRange =
    ["float", "int"].includes(spec.type) &&
    spec.high - spec.low > (spec.step ?? (spec.type === "int" ? 1 : 0));
  const places = isRange ? [value].flat().map((each) => fraction(spec, plain(each))) : [];
  // A lower bound of 0 is nearly always the natural end of the range.
  return [
    spec.low !== 0 && places.some((at) => at <= NEAR) && "lower",
    places.some((at) => at >= 1 - NEAR) && "upper",
  ].filter(Boolean);
}

export function paramsList(params, remark = () => null) {
  const entries = Object.entries(params);
  // Under `estimator: svm`, `svm__C` is plain enough as `C`.
  const label = (name) =>
    nameParts(name)[0] === params.estimator ? nameParts(name).at(-1) : parameterName(name);
  // A line may break between a vector's numbers, but not at the sign of an exponent.
  const shown = (value) =>
    Array.isArray(value)
      ? brief(value)
          .split(/(?<=, )/)
          .map((each) => h("span.element", each))
      : brief(value);
  return [
    facts(
      entries
        .slice(0, MOST_SHOWN)
        .map(([name, value]) => [label(name), [remark(name), h("code", shown(value))]]),
    ),
    entries.length > MOST_SHOWN && h("p.muted", `and ${count(entries.length - MOST_SHOWN)} more`),
  ];
}

export function copyButtons(params) {
  return h(
    "div.controls",
    copyButton("Copy JSON", () => asJson(params)),
    copyButton("Copy Python", () => asPython(params)),
  );
}

export function bestParameters(best, space) {
  if (!best.params) return h("p.unplotted", "They appear with the first completed trial.");
  const bounds = (name) => boundsReached(space[name], best.params[name]);
  const marks = (name) => bounds(name).map((side) => h("span.badge.warning", `${side} bound`));
  const pressed = Object.keys(best.params).some((name) => bounds(name).length);
  const estimator = () => {
    const [, module, name] = /^(.*)\.([^.]+)$/.exec(best.estimator);
    const settings = Object.entries(best.estimator_params).map(
      ([key, value]) => `    ${key}=${asPython(value)},\n`,
    );
    // JSON has turned the whole-number keys of class weights into text.
    const typed = settings.map((line) =>
      line.startsWith("    class_weight=") ? line.replace(/"(\d+)":/g, "$1:") : line,
    );
    return `from ${module} import ${name}\n\nestimator = ${name}(\n${typed.join("")})\n`;
  };
  const copies = copyButtons(best.params);
  if (best.estimator?.includes(".")) copies.append(copyButton("Copy estimator", estimator));
  return [
    paramsList(best.params, marks),
    pressed &&
      notice("hint", "The best sits on a bound. If the range can be wider, clone the study and widen it."),
    copies,
  ];
}
