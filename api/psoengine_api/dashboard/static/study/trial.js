// One trial, in a dialog.
import { curveFigure } from "../charts/outcomes.js";
import { chart, draw } from "../charts/plot.js";
import { h } from "../dom.js";
import { count, duration, figure, moment } from "../format.js";
import { badge, dialog, facts, notice, toast } from "../widgets.js";
import { copyButtons, paramsList } from "./best.js";

/** `known` is what is already at hand of the trial, which is all that a report can show. */
export function trialButton(context, number, known) {
  if (!context.loadTrial && !known) return h("span", count(number));
  const onclick = () => openTrial(context, number, known);
  return h("button.link", { type: "button", "aria-label": `Trial ${number}`, onclick }, count(number));
}

export async function openTrial(context, number, known) {
  if (number === undefined) return;
  const trial = context.loadTrial
    ? await context.loadTrial(number).catch(({ message }) => toast(message))
    : known;
  if (!trial) return;
  const areFolds = context.study.kind === "model";
  const curveTitle = areFolds ? "Folds" : "Progress";
  const plot = trial.curve?.length > 0 && chart(curveTitle, "short");
  const summary = facts([
    trial.state && [
      "State",
      [badge(trial.state), trial.feasible === false && badge("warning", "infeasible")],
    ],
    trial.value !== null && ["Value", figure(trial.value, 10)],
    ...Object.entries(trial.metrics ?? {}).map(([name, value]) => [name, figure(value)]),
    trial.attempts && ["Attempts", count(trial.attempts)],
    trial.worker && ["Worker", trial.worker],
    trial.started_at && ["Started", moment(trial.started_at)],
    trial.seconds && ["Time", duration(trial.seconds)],
  ]);
  dialog(
    `Trial ${count(number)}`,
    h(
      "div.stack",
      trial.error && notice("error", trial.error),
      h(
        "div.pair",
        h("div", h("h3", "Result"), summary),
        h("div.stack", h("div", h("h3", "Parameters"), paramsList(trial.params)), copyButtons(trial.params)),
      ),
      plot && h("div", h("h3", curveTitle), plot),
      trial.log && h("div", h("h3", "Log"), h("pre", { tabindex: 0 }, trial.log)),
    ),
  );
  if (plot) draw(plot, curveFigure(trial.curve, areFolds));
}
