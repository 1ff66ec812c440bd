// Axes for scores and parameters.
import { clipped, figure } from "../format.js";
import { literal } from "./plot.js";

const MOST_LABELS = 12;

/** Plotly's own minor labels on a logarithmic axis (2, 5) are easily misread. */
export function logarithmic(low, high) {
  const decades = Math.log10(high / low);
  return { type: "log", dtick: decades > 2 ? Math.ceil(decades / 6) : undefined, minorloglabels: "complete" };
}

/**
 * An axis on which a few dreadful scores do not flatten the rest. `place` pins those to its edge.
 * The scores in `kept` are always on the scale.
 */
export function scoreScale(scores, objective, kept = []) {
  const sign = objective.direction === "maximize" ? -1 : 1;
  const losses = [...scores, ...kept].filter((score) => score !== null).map((score) => sign * score);
  losses.sort((a, b) => a - b);
  const [best, worst] = [losses[0], losses.at(-1)];
  const title = literal(clipped(objective.label, 36));
  if (sign > 0 && best > 0 && worst / best > 1000) {
    return { axis: { title, ...logarithmic(best, worst) }, place: (score) => score, isOff: () => false };
  }
  const most = losses[Math.floor(0.85 * losses.length)];
  const edge = Math.max(most > best ? most + 2 * (most - best) : worst, ...kept.map((score) => sign * score));
  const isOff = (score) => sign * score > edge;
  return {
    axis: { title, type: "linear" },
    place: (score) => (isOff(score) ? sign * edge : score),
    isOff,
    sign,
  };
}

/** Shows the parameter's whole range, so that the parts never tried can be seen. */
export function parameterAxis(axis, title = literal(clipped(axis.name, 36))) {
  if (axis.labels) {
    const every = Math.ceil(axis.labels.length / MOST_LABELS);
    const tickvals = axis.labels.map((_, index) => index).filter((index) => index % every === 0);
    const ticktext = tickvals.map((index) => literal(clipped(axis.labels[index], 18)));
    return { title, type: "linear", tickvals, ticktext, range: [-0.5, axis.labels.length - 0.5] };
  }
  const [low, high] = [axis.low, axis.high].map((bound) => (axis.log ? Math.log10(bound) : bound));
  const margin = (high - low) * 0.05 || 1;
  const scale = axis.log ? logarithmic(axis.low, axis.high) : { type: "linear" };
  return { title, ...scale, range: [low - margin, high + margin] };
}

/** Where a value lies along its axis, from 0 to 1. */
export function fraction(axis, value) {
  const stretch = axis.log ? Math.log : Number;
  const [low, high] = axis.labels ? [0, axis.labels.length - 1] : [stretch(axis.low), stretch(axis.high)];
  return high === low ? 0.5 : (stretch(value) - low) / (high - low);
}

export function valueText(axis, value) {
  return literal(axis.labels && value !== null ? axis.labels[value] : figure(value));
}

/** The unit in which to show times of up to `seconds`. */
export function timeUnit(seconds) {
  if (seconds > 10_800) return { title: "Hours", size: 3600 };
  return seconds > 300 ? { title: "Minutes", size: 60 } : { title: "Seconds", size: 1 };
}

/** Ticks for an axis that counts, with no fractions however short it is. */
export function counting(title, last) {
  return { title, type: "linear", tickformat: last < 10_000 ? ",d" : "~s", dtick: last < 8 ? 1 : undefined };
}
