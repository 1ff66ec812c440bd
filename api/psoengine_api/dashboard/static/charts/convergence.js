// The best score so far, by trial or by time.
import { clipped } from "../format.js";
import { literal } from "./plot.js";
import { counting, scoreScale, timeUnit } from "./scales.js";
import { clouds, isBetter, points, scoredRows, star } from "./trials.js";

export const AGAINST = [
  ["number", "By trial"],
  ["seconds", "By time"],
];
const MORE_COLOURS = ["#14a38b", "#d9548c", "#8b5cf6", "#2ba3d9", "#8a9a2b", "#8c7a6b"];

/** Trials end out of order, so which steps lead depends on what they are ordered by. */
function descent({ steps }, objective, against) {
  const leading = [];
  for (const { value, ...step } of steps.toSorted((a, b) => a[against] - b[against])) {
    if (!leading.length || isBetter(objective, value, leading.at(-1).score))
      leading.push({ ...step, score: value });
  }
  return leading;
}

function horizontal(convergences, against) {
  const endOf = ({ trials, seconds }) => (against === "number" ? trials - 1 : seconds);
  const end = Math.max(...convergences.map(endOf));
  const { title, size } = against === "number" ? { size: 1 } : timeUnit(end);
  const axis = title ? { title, type: "linear" } : counting("Trial", end);
  return { axis, x: (trial) => trial[against] / size, end: (convergence) => endOf(convergence) / size };
}

function stairs(name, leading, convergence, across, color) {
  const trace = points(name, leading, { x: across.x, y: ({ score }) => score });
  trace.x.push(across.end(convergence));
  trace.y.push(trace.y.at(-1));
  return { ...trace, mode: "lines", line: { shape: "hv", width: 2.5, color } };
}

export function convergenceFigure(convergence, sample, objective, against, type) {
  const leading = descent(convergence, objective, against);
  const trials = scoredRows(sample, objective);
  const scores = (each) => each.map(({ score }) => score);
  const scale = scoreScale(scores(trials), objective, scores(leading), type);
  const across = horizontal([convergence], against);
  const reading = { x: across.x, y: ({ score }) => scale.place(score) };
  return (colours) => ({
    maySketch: true,
    traces: [
      ...clouds(trials, reading, colours, scale),
      ...(leading.length ? [stairs("Best so far", leading, convergence, across, colours.best)] : []),
      { ...points("Best", leading.slice(-1), reading, star(colours)), showlegend: false },
    ],
    layout: {
      showlegend: true,
      xaxis: across.axis,
      yaxis: scale.axis,
      uirevision: against + objective.name + type,
    },
  });
}

/** `runs` are `{name, objective, convergence}`. */
export function comparisonFigure(runs, against) {
  const descents = runs.map(({ convergence, objective }) => descent(convergence, objective, against));
  const across = horizontal(
    runs.map(({ convergence }) => convergence),
    against,
  );
  const alike = new Set(runs.map(({ objective }) => objective.label)).size === 1;
  const objective = alike ? runs[0].objective : { label: "value" };
  const { axis } = scoreScale(
    [],
    objective,
    descents.flat().map(({ score }) => score),
  );
  return (colours) => {
    const series = [colours.accent, colours.best, ...MORE_COLOURS];
    const traces = runs.flatMap(({ name, convergence }, index) => {
      const color = series[index % series.length];
      const line = stairs(literal(clipped(name, 40)), descents[index], convergence, across, color);
      const end = points(
        "",
        descents[index].slice(-1),
        { x: across.x, y: ({ score }) => score },
        { color, size: 9 },
      );
      return [
        { ...line, legendgroup: `${index}` },
        { ...end, legendgroup: `${index}`, showlegend: false },
      ];
    });
    return { traces, layout: { showlegend: true, xaxis: across.axis, yaxis: axis, uirevision: against } };
  };
}
