// How the score depends on the parameters.
import { clipped, figure } from "../format.js";
import { literal, translucent } from "./plot.js";
import { fraction, parameterAxis, scoreScale, stacked, valueText } from "./scales.js";
import { caption, clouds, isBetter, points, scoredRows, star } from "./trials.js";

const MOST_LINES = 400;
const INACTIVE = -0.12;

export function importanceFigure(shares) {
  return (colours, width) => ({
    traces: [
      {
        type: "bar",
        orientation: "h",
        x: shares.map(({ share }) => share),
        y: shares.map((_, index) => index),
        text: shares.map(({ share }) => (share < 0.005 ? "&lt;1%" : `${Math.round(share * 100)}%`)),
        textposition: "outside",
        textfont: { color: colours.ink },
        cliponaxis: false,
        hoverinfo: "skip",
        marker: { color: colours.accent, cornerradius: 3 },
      },
    ],
    layout: {
      bargap: 0.4,
      margin: { l: 8, r: 44, t: 0, b: 0 },
      xaxis: { visible: false, fixedrange: true },
      yaxis: {
        tickvals: shares.map((_, index) => index),
        ticktext: shares.map(({ name }) => stacked(name, width < 400 ? 20 : 30)),
        tickfont: { color: colours.ink, size: 11 },
        ticklabelstandoff: 6,
        range: [Math.max(shares.length, 6) - 0.5, -0.5],
        showgrid: false,
        fixedrange: true,
      },
    },
  });
}

/** The score against one parameter. */
export function sliceFigure(sample, axis, objective, bestTrial) {
  const scored = scoredRows(sample, objective);
  const scale = scoreScale(
    scored.map(({ score }) => score),
    objective,
  );
  const trials = scored.filter(({ row }) => axis.values[row] !== null);
  // Trials of one choice are spread sideways, by an amount that is the same at each redrawing.
  const jitter = (number) => (axis.labels && number !== bestTrial ? (((number * 0.618) % 1) - 0.5) * 0.4 : 0);
  const reading = {
    x: ({ row, number }) => axis.values[row] + jitter(number),
    y: ({ score }) => scale.place(score),
    text: (trial) => `${caption(trial)}<br>at ${valueText(axis, axis.values[trial.row])}`,
  };
  const best = trials.filter(({ number }) => number === bestTrial);
  return (colours) => ({
    traces: [...clouds(trials, reading, colours, scale), points("Best", best, reading, star(colours))],
    layout: {
      xaxis: parameterAxis(axis, ""),
      yaxis: { ...scale.axis, title: "" },
      margin: { l: 44, r: 8, t: 8, b: 28 },
      uirevision: objective.name,
    },
  });
}

/** Drawn with plain lines: Plotly's own kind needs WebGL and `eval`, and cannot show inactive parameters. */
export function parallelFigure(sample, axes, objective, bestTrial) {
  const ranked = scoredRows(sample, objective).filter(({ kind }) => kind !== "infeasible");
  ranked.sort((a, b) => isBetter(objective, b.score, a.score) - isBetter(objective, a.score, b.score));
  const every = Math.ceil(ranked.length / MOST_LINES);
  const trials = ranked.filter(({ number }, rank) => rank % every === 0 || number === bestTrial);
  const leaders = Math.ceil(trials.length / 5);
  return (colours, width) => {
    const shown = axes.slice(0, Math.max(Math.floor(width / 100) - 1, 2));
    const height = (axis, { row }) =>
      axis.values[row] === null ? INACTIVE : fraction(axis, axis.values[row]);
    const rank = (trial) => 1 - trials.indexOf(trial) / Math.max(trials.length - 1, 1);
    const lines = (name, some, color, thickness) => ({
      name,
      mode: "lines",
      x: some.flatMap(() => [...shown.keys(), shown.length, null]),
      y: some.flatMap((trial) => [...shown.map((axis) => height(axis, trial)), rank(trial), null]),
      line: { color, width: thickness },
      hoverinfo: "skip",
    });
    const traces = [
      lines("Others", trials.slice(leaders), translucent(colours.faint, 0.3), 1),
      lines("Best fifth", trials.slice(0, leaders), translucent(colours.accent, 0.55), 1.2),
      lines(
        "Best",
        trials.filter(({ number }) => number === bestTrial),
        colours.best,
        3,
      ),
    ];
    const ends = [
      [0, figure(trials.at(-1)?.score, 4)],
      [1, figure(trials[0]?.score, 4)],
    ];
    const marks = [...shown.map(marksOf), ends].flatMap((each, x) =>
      each.map(([y, text]) => ({ x, y, text })),
    );
    const label = {
      showarrow: false,
      bgcolor: translucent(colours.surface, 0.85),
      font: { size: 11, color: colours.ink },
    };
    const names = [...shown.map(({ name }) => name), `${objective.label}__by rank`];
    const letters = Math.floor(width / names.length / 6.5);
    return {
      traces,
      layout: {
        showlegend: true,
        margin: { l: 4, r: 4, t: 30, b: 30 },
        annotations: marks.map((mark) => ({ ...mark, ...label })),
        xaxis: {
          tickvals: [...names.keys()],
          ticktext: names.map((name) => stacked(name, letters)),
          tickangle: 0,
          tickfont: { size: 11 },
          gridcolor: colours.faint,
          range: [-0.45, shown.length + 0.45],
          fixedrange: true,
        },
        yaxis: {
          visible: false,
          range: [marks.some(({ y }) => y < 0) ? -0.18 : -0.05, 1.05],
          fixedrange: true,
        },
      },
    };
  };
}

function marksOf(axis) {
  const values = axis.labels
    ? [...axis.labels.keys()].slice(0, axis.labels.length > 10 ? 1 : 10)
    : [axis.low, axis.high];
  const text = (value) => (axis.labels ? literal(clipped(axis.labels[value], 14)) : figure(value, 3));
  const marks = values.map((value) => [fraction(axis, value), text(value)]);
  return axis.values.includes(null) ? [...marks, [INACTIVE, "inactive"]] : marks;
}
