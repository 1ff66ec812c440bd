// Several studies on one chart.
import { get, poll } from "../api.js";
import { AGAINST, comparisonFigure } from "../charts/convergence.js";
import { chart, draw, explain } from "../charts/plot.js";
import { fill, h, patch } from "../dom.js";
import { clipped, count, duration, figure } from "../format.js";
import { betterWay, objectivesOf } from "../study/objectives.js";
import { badge, card, notice, pageHead, spent, studyLink, switcher, table } from "../widgets.js";

export function comparePage({ root, signal, fail }, ids) {
  const [plot, list, caution] = [chart("The best score so far of each study", "taller"), h("div"), h("div")];
  let runs = [];
  let against = "number";

  function show() {
    const scored = runs.filter(({ convergence }) => convergence.steps.length);
    return scored.length
      ? draw(plot, comparisonFigure(scored, against))
      : explain(plot, "None of these studies has a score yet.");
  }

  async function load(id, index) {
    const study = await get(`/studies/${id}`, {}, signal);
    const known = runs[index] && spent(runs[index].study) === spent(study) && runs[index].convergence;
    const convergence = known || (await get(`/studies/${id}/convergence`, {}, signal));
    return { study, objective: objectivesOf(study)[0], convergence, isNew: !known };
  }

  async function refresh() {
    runs = await Promise.all(ids.split(",").map(load));
    for (const run of runs) {
      const { id, name } = run.study;
      const hasNamesake = runs.some((other) => other !== run && other.study.name === name);
      run.name = hasNamesake ? `${clipped(name, 30)} (${id.slice(0, 6)})` : name;
    }
    const aims = new Set(runs.map(({ objective }) => `${objective.label} ${objective.direction}`));
    patch(
      caution,
      aims.size > 1 &&
        notice("warning", "These studies measure different things, so their values may not compare."),
    );
    const numbers = ["Best", "Held-out", "Trials", "Time"].map((title) => h("th.number", title));
    patch(list, table(["Study", ...numbers, "State", "Objective"], runs.map(row)));
    if (runs.some(({ isNew }) => isNew)) await show();
  }

  const controls = switcher("Horizontal axis", AGAINST, (chosen) => {
    against = chosen;
    show();
  });
  fill(
    root,
    pageHead("Compare studies"),
    h("div.stack", caution, card("Best so far", { controls }, plot), card("Results", {}, list)),
  );
  poll(signal, 2, refresh, fail);
}

function row({ study, name, objective }) {
  const numbers = [
    figure(study.best?.value),
    figure(study.assessment?.test?.score),
    count(spent(study)),
    duration(study.elapsed),
  ];
  return h(
    "tr",
    h("td", studyLink(study.id, name)),
    numbers.map((text) => h("td.number", text)),
    h("td", badge(study.state)),
    h("td.muted", `${objective.label}, ${betterWay(objective)}`),
  );
}
