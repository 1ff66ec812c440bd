// Axes for scores and parameters.
import { clipped, figure, nameParts } from "../format.js";
import { literal } from "./plot.js";

const MOST_LABELS = 12;

/** Plotly's own minor labels on a logarithmic axis crowd each other, and need inline styles. */
function logarithmic(low, high) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const decades = Math.log10(high / low);
  if (decades < 0.7) return { type: "log", tickvals: [low, high], tickformat: ".3~g" };
  const every = Math.ceil(decades / 5);
  const powers = Array.from({ length: last - first + 1 }, (_, index) => first + index).filter(
    (power) => power % every === 0,
  );
  const factors = decades > 2.2 ? [1] : decades > 1.4 ? [1, 3] : [1, 2, 5];
  const tickvals = powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)));
  return { type: "log", tickvals, ticktext: tickvals.map((tick) => figure(tick)) };
}

/** A name on two lines if it is `part__setting`, each of at most `letters`. */
export function stacked(name, letters) {
  return nameParts(name)
    .map((part) => literal(clipped(part, letters)))
    .join("<br>");
}

/**
 * An axis on which a few dreadful scores do not flatten the rest. `place` pins those to its edge.
 * The scores in `kept` are always on the scale. Unless `type` says, it is logarithmic if they, or most
 * others, span many decades.
 */
export function scoreScale(scores, objective, kept = [], type = "") {
  const sign = objective.direction === "maximize" ? -1 : 1;
  const losses = [...scores, ...kept].filter((score) => score !== null).map((score) => sign * score);
  losses.sort((a, b) => a - b);
  const [best, worst] = [losses[0], losses.at(-1)];
  const title = literal(clipped(objective.label, 36));
  const [good, most] = [0.15, 0.85].map((share) => losses[Math.floor(share * losses.length)]);
  const span = Math.max(most / good, Math.max(...kept) / Math.min(...kept) || 1);
  const [least, greatest] = sign > 0 ? [best, worst] : [-worst, -best];
  if (least > 0 && (type ? type === "log" : sign > 0 && span > 1000)) {
    return { axis: { title, ...logarithmic(least, greatest) }, place: (score) => score, isOff: () => false };
  }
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
    const ticktext = tickvals.map((index) => literal(clipped(axis.labels[index], 14)));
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
export function counting(title, last, first = 0) {
  const short = last < 8 && { dtick: 1, range: [first - 0.4, Math.max(last, 4) + 0.4] };
  return { title, type: "linear", tickformat: last < 10_000 ? ",d" : "~s", ...short };
}
