// A sample of trials as points.
import { count, figure } from "../format.js";
import { translucent } from "./plot.js";

/** The sample's columns as one object a trial. `row` is its place in the axes' values. */
export function rowsOf(sample, objective) {
  return sample.numbers.map((number, row) => ({
    row,
    number,
    score: sample.scores[objective.name][row],
    seconds: sample.seconds[row],
    particle: sample.particles[row],
    restarts: sample.restarts[row],
    kind: sample.feasible[row] === false ? "infeasible" : sample.states[row],
  }));
}

export const scoredRows = (sample, objective) =>
  rowsOf(sample, objective).filter(({ score }) => score !== null);
export const caption = ({ number, score }) => `Trial ${count(number)}: ${figure(score)}`;

export function isBetter(objective, score, other) {
  return objective.direction === "maximize" ? score > other : score < other;
}

export function points(name, trials, { x, y, text = caption }, marker = {}) {
  return {
    name,
    mode: "markers",
    x: trials.map(x),
    y: trials.map(y),
    customdata: trials.map(({ number }) => number),
    hovertext: trials.map(text),
    hoverinfo: "text",
    marker,
  };
}

export function star(colours) {
  return { symbol: "star", size: 15, color: colours.best, line: { color: colours.surface, width: 1 } };
}

/** One trace for each kind of trial. Those off the score's `scale` point past its edge. */
export function clouds(trials, reading, colours, scale) {
  const size = trials.length > 300 ? 5 : 7;
  const arrow = scale?.sign < 0 ? "triangle-down" : "triangle-up";
  const kinds = [
    ["pruned", "Pruned", translucent(colours.faint, 0.7)],
    ["infeasible", "Infeasible", translucent(colours.bad, 0.45)],
    ["completed", "Completed", translucent(colours.accent, 0.5)],
  ];
  return kinds.flatMap(([kind, name, color]) => {
    const alike = trials.filter((trial) => trial.kind === kind);
    const inside = alike.filter(({ score }) => !scale?.isOff(score));
    const outside = alike.filter(({ score }) => scale?.isOff(score));
    return [
      { ...points(name, inside, reading, { size, color }), legendgroup: kind },
      {
        ...points(name, outside, reading, { size: size + 2, color, symbol: arrow }),
        legendgroup: kind,
        showlegend: false,
      },
    ].filter(({ x }) => x.length);
  });
}
