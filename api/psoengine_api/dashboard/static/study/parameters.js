// The tab on what the parameters do.
import { importanceFigure, parallelFigure, sliceFigure } from "../charts/parameters.js";
import { chart, draw, explain } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { card, hasEnded } from "../widgets.js";
import { objectiveMenu } from "./objectives.js";
import { openTrial } from "./trial.js";

const MOST_BARS = 10;
const MOST_SLICES = 24;
const REWEIGH_MILLISECONDS = 10_000;
const POOR_FIT = 0.3;

export function parametersTab(context) {
  let [objective] = context.objectives;
  let importance;
  let weighedAt = 0;
  const [bars, parallel] = [chart("Parameter importance", "tall"), chart("Parallel coordinates", "tall")];
  const [basis, scope, slices] = [h("span"), h("span"), h("div.multiples")];
  const plots = new Map();
  const controls = objectiveMenu(context.objectives, (chosen) => {
    objective = chosen;
    weighedAt = 0;
    context.reload();
  });
  const lines = card(
    "Parallel coordinates",
    { about: "Each line is a trial, across as many parameters as fit" },
    parallel,
  );
  lines.classList.add("major");
  explain(bars, "Working it out…");

  async function weigh() {
    const isBusy = context.study.counts.running > 0 && !hasEnded(context.study);
    if (isBusy && importance?.shares.length && Date.now() - weighedAt < REWEIGH_MILLISECONDS) return;
    importance = await context.load("importance", { objective: objective.name });
    weighedAt = Date.now();
    const { shares, trials, explained, message } = importance;
    const doubt = explained < POOR_FIT ? "; a rough guess, as they show little pattern" : "";
    basis.textContent = message ? "" : `From ${plural(trials, "trial")}${doubt}`;
    await (message ? explain(bars, message) : draw(bars, importanceFigure(shares.slice(0, MOST_BARS))));
  }

  /** In a space too wide to show whole, the parameters that matter most take the places. */
  async function loadSample() {
    const sample = await context.load("sample");
    if (sample.axis_names.length <= sample.axes.length) return sample;
    const { shares } = importance ?? (await context.load("importance", { objective: objective.name }));
    const isAxis = (name) => !context.study.definition.space[name]?.size;
    const names = new Set([...shares.map(({ name }) => name).filter(isAxis), ...sample.axis_names]);
    return context.load("sample", { axis: [...names].slice(0, MOST_SLICES) });
  }

  async function plotTrials() {
    const sample = await loadSample();
    if (sample.scores[objective.name].every((score) => score === null)) {
      for (const element of [parallel, slices]) explain(element, "No trial has a score yet.");
      return;
    }
    const bestTrial = context.objectives.length === 1 ? context.study.best?.trial : undefined;
    const some =
      sample.axis_names.length > sample.axes.length
        ? `the ${MOST_SLICES} that matter most`
        : "each parameter";
    scope.textContent = `${objective.label} against ${some}; triangles lie off the scale`;
    // A parameter that every trial has tells more about a line than one that most lack.
    const presence = ({ values }) => values.filter((value) => value !== null).length;
    const varied = sample.axes.filter(({ values }) => new Set(values).size > 1 || values.length === 1);
    await draw(
      parallel,
      parallelFigure(
        sample,
        varied.toSorted((a, b) => presence(b) - presence(a)),
        objective,
        bestTrial,
      ),
    );
    const tried = sample.axes.filter(presence);
    for (const { name } of tried.filter((axis) => !plots.has(axis.name))) {
      plots.set(name, h("figure", h("figcaption", name), chart(`The score against ${name}`, "short")));
    }
    const figures = tried.map(({ name }) => plots.get(name));
    if (figures.some((figure, index) => slices.children[index] !== figure)) fill(slices, figures);
    for (const axis of tried) {
      await draw(plots.get(axis.name).lastChild, sliceFigure(sample, axis, objective, bestTrial), (number) =>
        openTrial(context, number),
      );
    }
  }

  return {
    element: h(
      "div.grid",
      card("Importance", { about: basis, controls }, bars),
      lines,
      card("Score by parameter", { about: scope, wide: true }, slices),
    ),
    refresh: () => Promise.all([weigh(), plotTrials()]),
  };
}
