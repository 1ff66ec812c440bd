// Is it done, and can it be trusted?
import { h } from "../dom.js";
import { capitalised, count, duration, figure, plural } from "../format.js";
import { hasEnded, notice, progress, prose, spent } from "../widgets.js";
import { betterWay } from "./objectives.js";

const LATE = 0.1;
const BASELINES = [
  ["constant", "Constant guess"],
  ["defaults", "Untuned"],
];

const isNumber = (value) => typeof value === "number";
const tile = (title, value, ...details) =>
  h("section.card.tile", { "aria-label": title }, h("h2", title), h("p.headline", value), details);
const line = (...parts) => h("p.muted", parts.filter(Boolean).join(" · "));

/** Whether the budget ran out just after a gain. One in digits that are not shown is rounding, and is none. */
export async function wasStillImproving({ study, objectives, load }) {
  const { best, stop_reason: reason } = study;
  const late = spent(study) - Math.floor(spent(study) * LATE);
  if (objectives.length > 1 || !["trials", "seconds"].includes(reason) || !(best?.trial >= late))
    return false;
  const { steps } = await load("convergence", { objective: objectives[0].name });
  return figure(steps.findLast(({ number }) => number < late)?.value) !== figure(best.value);
}

export function verdict(study, objectives, wasCutShort) {
  const findings = study.assessment?.findings ?? [];
  return [
    study.error && notice("error", capitalised(study.error)),
    h("div.tiles", progressTile(study), bestTile(study, objectives, wasCutShort), trustTile(study)),
    findings.length > 0 && findingsNotice(findings.map(({ message }) => prose(message))),
  ];
}

/** One notice however many there are, so that they do not push the charts off the screen. */
function findingsNotice([first, ...others]) {
  if (!others.length) return notice("warning", first);
  const rest = others.map((each) => h("li", each));
  const more = h("details", h("summary", plural(rest.length, "more finding")), h("ul.sentences", rest));
  return h("div.notice.warning", h("p", first), more);
}

function progressTile(study) {
  const { running, pruned, failed } = study.counts;
  const left = study.seconds_left === null ? null : `about ${duration(Math.max(study.seconds_left, 1))} left`;
  return tile(
    "Trials",
    [count(spent(study)), h("small", ` of ${count(study.budget)}`)],
    progress(study),
    line(
      study.elapsed > 0 && `${duration(study.elapsed)} of search`,
      left,
      running && `${count(running)} running`,
      pruned && `${count(pruned)} pruned`,
      failed && `${count(failed)} failed`,
    ),
    // Always one line, so that a study which waits between its trials does not make the page jump.
    study.waiting ? h("p.remark", prose(`Waiting for ${study.waiting}`)) : line(status(study)),
  );
}

function status({ state, message, error }) {
  const underWay = { paused: "No new trial starts until it is resumed.", running: "Searching…" }[state];
  return error ? "The study has failed." : (message ?? underWay);
}

function bestTile(study, objectives, wasCutShort) {
  const { best } = study;
  if (objectives.length > 1) {
    const aims = objectives.map(({ label, direction }) => `${direction} ${label}`);
    return tile(
      "Objectives",
      String(objectives.length),
      line(...aims),
      line("The Pareto front holds the best trade-offs."),
    );
  }
  const title = study.kind === "model" ? "Best in cross-validation" : "Best value";
  const meaning = line(objectives[0].label !== "value" && objectives[0].label, betterWay(objectives[0]));
  if (!best) {
    return tile(
      title,
      "–",
      meaning,
      line(study.counts.completed ? "No trial has met the constraints." : "No trial has completed."),
    );
  }
  const since = Math.max(spent(study) - best.trial - 1, 0);
  const pace = since ? `unbeaten for ${plural(since, "trial")}` : "the latest";
  return tile(
    title,
    figure(best.value),
    meaning,
    line(`Trial ${count(best.trial)}`, pace),
    wasCutShort && line("It was still improving, so more trials may help."),
  );
}

function trustTile(study) {
  if (!["model", "network"].includes(study.kind)) return null;
  const title = "On held-out rows";
  const { test, baselines, scoring } = study.assessment ?? {};
  if (!test) {
    const pending = hasEnded(study)
      ? "No final model was fitted."
      : "The winner is scored once, on rows that the search never sees.";
    return tile(title, "–", line(study.assessment ? "No rows were held out." : pending));
  }
  const interval =
    test.low !== null &&
    `${Math.round(test.level * 100)}% interval ${figure(test.low, 4)} to ${figure(test.high, 4)}`;
  const plainly = isNumber(test.accuracy)
    ? `accuracy ${figure(test.accuracy * 100, 3)}%`
    : `R² ${figure(test.r2, 3)}`;
  return tile(
    title,
    [figure(test.score), h("small", ` ${plainly}`)],
    ruler(test, baselines),
    line(study.kind === "network" && scoring, interval, plural(test.rows, "row")),
    baselines &&
      h(
        "p.muted.keys",
        BASELINES.map(
          ([name, text]) =>
            isNumber(baselines[name]) && h(`span.${name}`, `${text} ${figure(baselines[name], 4)}`),
        ),
      ),
  );
}

/** The score and its interval beside the baselines. Scorers count upwards, so right is better. */
function ruler({ score, low, high }, baselines) {
  const marks = BASELINES.filter(([name]) => isNumber(baselines?.[name]));
  const all = [score, low, high, ...marks.map(([name]) => baselines[name])].filter(isNumber);
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const at = (value) => `${most > least ? 2 + (96 * (value - least)) / (most - least) : 50}%`;
  const stretch = (kind, x1, x2) => h(`line.${kind}`, { x1, x2, y1: 7, y2: 7 });
  return h(
    "svg.ruler",
    { "aria-hidden": "true" },
    stretch("track", "0%", "100%"),
    stretch("interval", at(low ?? score), at(high ?? score)),
    h("circle.score", { cx: at(score), cy: 7, r: 7 }),
    marks.map(([name]) => h(`circle.${name}`, { cx: at(baselines[name]), cy: 7, r: 4 })),
  );
}
