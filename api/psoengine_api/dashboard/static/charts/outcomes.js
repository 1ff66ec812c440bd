// What a study found: the Pareto front, and the model on its held-out rows.
import { clipped, count, figure } from "../format.js";
import { literal, translucent } from "./plot.js";
import { counting, scoreScale } from "./scales.js";
import { clouds, points, scoredRows } from "./trials.js";

export const scoreOf = (point, { name }) =>
  name === "value" ? (point.value ?? point.metrics.value) : point.metrics[name];

export function frontFigure(front, sample, across, up) {
  const leaders = front.map((point) => ({
    number: point.trial,
    x: scoreOf(point, across),
    y: scoreOf(point, up),
  }));
  const others = scoredRows(sample, across)
    .map((trial) => ({ ...trial, x: trial.score, y: sample.scores[up.name][trial.row] }))
    .filter(({ y }) => y !== null);
  const scale = (objective, side) =>
    scoreScale(
      others.map((each) => each[side]),
      objective,
      leaders.map((each) => each[side]),
    );
  const [xScale, yScale] = [scale(across, "x"), scale(up, "y")];
  const inside = others.filter(({ x, y }) => !xScale.isOff(x) && !yScale.isOff(y));
  const reading = {
    x: ({ x }) => x,
    y: ({ y }) => y,
    text: ({ number, x, y }) => `Trial ${count(number)}: ${figure(x)}, ${figure(y)}`,
  };
  return (colours) => ({
    traces: [
      ...clouds(inside, reading, colours),
      points("Pareto front", leaders, reading, { size: 8, color: colours.best }),
    ],
    layout: { showlegend: true, xaxis: xScale.axis, yaxis: yScale.axis, uirevision: across.name + up.name },
  });
}

export function confusionFigure({ labels, counts }) {
  const names = labels.map((label) => literal(clipped(String(label), 16)));
  const ticks = { tickvals: [...labels.keys()], ticktext: names, showgrid: false, fixedrange: true };
  const shares = counts.map((row) => row.map((cell) => cell / (row.reduce((sum, each) => sum + each) || 1)));
  return (colours) => ({
    traces: [
      {
        type: "heatmap",
        z: shares,
        zmin: 0,
        zmax: 1,
        text: counts.map((row) => row.map((cell) => (cell || labels.length < 8 ? count(cell) : ""))),
        texttemplate: "%{text}",
        textfont: { color: colours.ink, size: labels.length > 12 ? 9 : 14 },
        hovertext: counts.map((row, actual) =>
          row.map((cell, at) => `${count(cell)} of ${names[actual]} taken for ${names[at]}`),
        ),
        hoverinfo: "text",
        colorscale: [
          [0, translucent(colours.accent, 0.05)],
          [1, translucent(colours.accent, 0.6)],
        ],
        showscale: false,
        xgap: 2,
        ygap: 2,
      },
    ],
    layout: {
      xaxis: { title: "Predicted", ...ticks },
      yaxis: { title: "Actual", autorange: "reversed", ...ticks },
    },
  });
}

export function predictionsFigure({ actual, predicted }) {
  const ends = [Math.min(...actual, ...predicted), Math.max(...actual, ...predicted)];
  return (colours) => ({
    traces: [
      {
        mode: "lines",
        x: ends,
        y: ends,
        line: { color: colours.faint, width: 1, dash: "dash" },
        hoverinfo: "skip",
      },
      {
        mode: "markers",
        x: actual,
        y: predicted,
        marker: { size: 6, color: translucent(colours.accent, 0.5) },
        hoverinfo: "x+y",
      },
    ],
    layout: { xaxis: { title: "Actual" }, yaxis: { title: "Predicted" } },
  });
}

/** One trial's folds, or the progress that it reported. */
export function curveFigure(curve, areFolds) {
  return (colours) => ({
    traces: [
      {
        mode: areFolds || curve.length === 1 ? "markers" : "lines",
        x: curve.map((_, index) => index + 1),
        y: curve,
        marker: { size: 10, color: colours.accent },
        line: { color: colours.accent },
        hoverinfo: "x+y",
      },
    ],
    layout: { xaxis: counting(areFolds ? "Fold" : "Report", curve.length, 1) },
  });
}
