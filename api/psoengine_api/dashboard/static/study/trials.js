// The tab that lists trials, and shows who ran them.
import { chart, draw, explain } from "../charts/plot.js";
import { timelineFigure } from "../charts/timeline.js";
import { h, patch } from "../dom.js";
import { brief, clipped, duration, figure, plural } from "../format.js";
import { badge, button, card, pager, parameterName, stateMenu, table } from "../widgets.js";
import { openTrial, trialButton } from "./trial.js";

const PAGE = 25;
const MOST_COLUMNS = 12;
const STATES = ["running", "completed", "pruned", "failed", "cancelled"];

const stateBadge = ({ state, feasible }) =>
  feasible === false ? badge("warning", "infeasible") : badge(state);

export function trialsTab(context) {
  const parts = [listPart(context), timelinePart(context)];
  return {
    element: h(
      "div.grid",
      parts.map(({ element }) => element),
    ),
    refresh: () => Promise.all(parts.map((part) => part.refresh())),
  };
}

function listPart(context) {
  const isLive = Boolean(context.loadTrial);
  const body = h("div");
  let query = { sort: "number", order: "desc", state: "" };
  let cursors = [];

  function ask(changes, newCursors = []) {
    query = { ...query, ...changes };
    cursors = newCursors;
    context.reload();
  }

  function heading(title, sort, firstOrder) {
    if (!isLive) return h("th.number", title);
    const isSorted = query.sort === sort;
    const order = isSorted ? { asc: "desc", desc: "asc" }[query.order] : firstOrder;
    const sorted = isSorted && { asc: "ascending", desc: "descending" }[query.order];
    return h(
      "th.number",
      { "aria-sort": sorted },
      button(title, () => ask({ sort, order }), "link"),
    );
  }

  async function refresh() {
    const { items, next } = await context.load("trials", { ...query, limit: PAGE, after: cursors.at(-1) });
    const { study, objectives } = context;
    const metrics = objectives.map(({ name }) => name).filter((name) => name !== "value");
    const isUsed = (name) => items.some(({ params }) => Object.hasOwn(params, name));
    const names = Object.keys(study.definition.space).filter(isUsed).slice(0, MOST_COLUMNS);
    const hasValue = objectives.length === 1 || items.some(({ value }) => value !== null);
    const headings = [
      heading("Trial", "number", "desc"),
      "State",
      hasValue && heading("Value", "value", study.direction === "maximize" ? "desc" : "asc"),
      ...metrics.map((name) => h("th.number", name)),
      heading("Time", "seconds", "desc"),
      ...names.map((name) => h("th", parameterName(name))),
    ];
    const row = (trial) => {
      const isBest = objectives.length === 1 && trial.number === study.best?.trial;
      return h(
        isBest ? "tr.leads" : "tr",
        h("td.number", trialButton(context, trial.number, trial)),
        h("td", isBest ? badge("warning", "★ Best") : stateBadge(trial)),
        hasValue && h("td.number", figure(trial.value)),
        metrics.map((name) => h("td.number", figure(trial.metrics?.[name]))),
        h("td.number.muted", duration(trial.seconds)),
        names.map((name) => h("td", h("code", clipped(brief(trial.params[name]), 36)))),
      );
    };
    patch(
      body,
      items.length
        ? table(headings.filter(Boolean), items.map(row))
        : h("p.unplotted", query.state ? `No trial is ${query.state}.` : "No trials to list."),
      isLive && pager(cursors, next, (turned) => ask({}, turned)),
    );
  }

  const controls = isLive && [
    stateMenu(STATES, (state) => ask({ state })),
    button("Export CSV", context.exportTrials),
  ];
  const about =
    !isLive && `The ${context.objectives.length > 1 ? "latest" : "leading"} ones; trials.csv holds them all`;
  return { element: card("Trials", { about, controls, wide: true }, body), refresh };
}

function timelinePart(context) {
  const [plot, about] = [chart("Trials by worker over time"), h("span")];
  async function refresh() {
    const { spans, trials } = await context.load("timeline");
    if (!spans.length) return explain(plot, "No trial has started yet.");
    about.textContent = `The latest ${trials > 1 ? plural(trials, "trial") : "trial"}, by worker`;
    await draw(plot, timelineFigure(spans), (number) => openTrial(context, number));
  }
  return { element: card("Timeline", { about, wide: true }, plot), refresh };
}
