// The first tab: convergence, the best parameters, and how the result holds up.
import { AGAINST, convergenceFigure } from "../charts/convergence.js";
import { confusionFigure, frontFigure, predictionsFigure, scoreOf } from "../charts/outcomes.js";
import { chart, draw, explain } from "../charts/plot.js";
import { fill, h, patch } from "../dom.js";
import { count, figure, plural } from "../format.js";
import { card, prose, select, switcher, table } from "../widgets.js";
import { bestParameters } from "./best.js";
import { objectiveMenu } from "./objectives.js";
import { openTrial, trialButton } from "./trial.js";

const SCALES = [
  ["", "Automatic scale"],
  ["linear", "Linear scale"],
  ["log", "Log scale"],
];

export function overviewTab(context) {
  const parts = [convergencePart, bestPart, failuresPart, modelPart].map((part) => part(context));
  if (context.objectives.length > 1) parts.splice(0, 2, frontPart(context), parts[0]);
  return {
    element: h(
      "div.grid",
      parts.map(({ element }) => element),
    ),
    refresh() {
      const sample = context.load("sample", { axes: 0 });
      return Promise.all([sample, ...parts.map((part) => part.refresh(sample))]);
    },
  };
}

function convergencePart(context) {
  let [objective] = context.objectives;
  let against = "number";
  let scale = "";
  let convergence;
  let sample;
  const plot = chart("The best score so far", "tall");
  const about = h("span");
  const show = () => {
    if (!convergence?.steps.length && !sample?.scores[objective.name].some((score) => score !== null)) {
      return explain(plot, "The chart starts with the first trial that has a score.");
    }
    return draw(plot, convergenceFigure(convergence, sample, objective, against, scale), (number) =>
      openTrial(context, number),
    );
  };
  const scaleMenu = select("Scale", SCALES, scale, (chosen) => {
    scale = chosen;
    show();
  });
  scaleMenu.hidden = true;
  const controls = [
    objectiveMenu(context.objectives, (chosen) => {
      objective = chosen;
      context.reload();
    }),
    scaleMenu,
    switcher("Horizontal axis", AGAINST, (chosen) => {
      against = chosen;
      show();
    }),
  ];
  const element = card("Convergence", { about, controls, wide: context.objectives.length > 1 }, plot);
  element.classList.add("major");
  async function refresh(sampling) {
    [convergence, sample] = await Promise.all([
      context.load("convergence", { objective: objective.name }),
      sampling,
    ]);
    const scores = sample.scores[objective.name].filter((score) => score !== null);
    scaleMenu.hidden = !(scores.length && scores.every((score) => score > 0));
    const shown = sample.numbers.length;
    about.textContent =
      shown < sample.trials ? `${count(shown)} of ${count(sample.trials)} trials, the best among them` : "";
    await show();
  }
  return { element, refresh };
}

function bestPart(context) {
  const body = h("div.stack");
  async function refresh() {
    patch(body, bestParameters(await context.load("best"), context.study.definition.space));
  }
  return { element: card("Best parameters", {}, body), refresh };
}

function frontPart(context) {
  const { objectives } = context;
  const chosen = objectives.slice(0, 2);
  const [plot, list] = [chart("The Pareto front", "tall"), h("div.capped")];
  const menu = (label, side) =>
    objectiveMenu(
      objectives,
      (objective) => {
        chosen[side] = objective;
        context.reload();
      },
      label,
      side,
    );
  const controls = objectives.length > 2 && [menu("Across", 0), menu("Up", 1)];
  const front = card("Pareto front", { about: "No trial beats these on every objective", controls }, plot);
  front.classList.add("major");
  async function refresh(sampling) {
    const [best, sample] = await Promise.all([context.load("best"), sampling]);
    const points = best.front ?? [];
    const row = (point) =>
      h(
        "tr",
        h("td", trialButton(context, point.trial, point)),
        objectives.map((each) => h("td.number", figure(scoreOf(point, each)))),
      );
    patch(list, table(["Trial", ...objectives.map(({ label }) => h("th.number", label))], points.map(row)));
    if (!points.length) return explain(plot, "The front starts with the first completed trial.");
    await draw(plot, frontFigure(points, sample, ...chosen), (number) => openTrial(context, number));
  }
  return {
    element: [front, card("Best trade-offs", { about: "Choose one to see its parameters" }, list)],
    refresh,
  };
}

function modelPart(context) {
  const element = h("div.pair.wide");
  let shown;
  async function refresh() {
    const { assessment, notes } = context.study;
    const { confusion, predictions } = assessment ?? {};
    const sentences = [...new Set([...notes, ...(assessment?.decisions ?? [])])];
    if (shown === JSON.stringify([assessment, notes])) return;
    shown = JSON.stringify([assessment, notes]);
    const title = confusion ? "Confusion matrix" : "Predicted against actual";
    const plot = (confusion || predictions) && chart(title);
    fill(
      element,
      plot && card(title, { about: "On the held-out rows" }, plot),
      sentences.length > 0 &&
        card(
          "How it was set up",
          {},
          h(
            "ul.sentences",
            sentences.map((each) => h("li", prose(each))),
          ),
        ),
    );
    if (plot) await draw(plot, confusion ? confusionFigure(confusion) : predictionsFigure(predictions));
  }
  return { element, refresh };
}

function failuresPart(context) {
  const element = h("div.wide");
  async function refresh() {
    if (!context.study.counts.failed) return;
    const { failed, examined, causes } = await context.load("failures");
    const about =
      examined < failed
        ? `The latest ${count(examined)} of ${count(failed)}, by cause`
        : `${plural(failed, "trial")}, by cause`;
    const row = (cause) =>
      h(
        "li",
        h("strong", `${count(cause.count)}×`),
        h("code", cause.message),
        h(
          "span.examples",
          cause.trials.map((number) => trialButton(context, number)),
        ),
      );
    element.classList.toggle("foremost", !context.study.best);
    patch(element, card("Failures", { about }, h("ul.causes", causes.map(row))));
  }
  return { element, refresh };
}
