// The swarm at one moment of a replay, and its diversity throughout.
import { count } from "../format.js";
import { translucent } from "./plot.js";
import { counting, parameterAxis, valueText } from "./scales.js";
import { caption, isBetter, points, star } from "./trials.js";

const MOST_TRAIL = 400;

/**
 * The particles, with their last moves and pbests, and gbest, once `trials` have been tried. In a swarm that
 * `takesTurns`, a particle that has missed two turns has been retired.
 */
function swarmAfter(trials, objective, takesTurns) {
  let retiredBefore = 0;
  const particles = new Map();
  let gbest;
  let last;
  let runStart = 0;
  const improves = (trial, best) =>
    trial.kind === "completed" &&
    trial.score !== null &&
    (!best || isBetter(objective, trial.score, best.score));
  for (const trial of trials) {
    if (trial.restarts !== last?.restarts) particles.clear();
    if (last && trial.number !== last.number + 1) runStart = trial.number;
    if (improves(trial, gbest)) gbest = trial;
    last = trial;
    if (trial.particle === null || trial.particle < 0) continue;
    const { at, from: earlier, pbest } = particles.get(trial.particle) ?? {};
    // Across a gap in a thinned replay, two places of a particle are more than one move apart.
    const from = at?.number >= runStart ? at : undefined;
    particles.set(trial.particle, { at: trial, from, pbest: improves(trial, pbest) ? trial : pbest });
    if (takesTurns && earlier) retiredBefore = Math.max(retiredBefore, earlier.number);
  }
  return { particles: [...particles.values()].filter(({ at }) => at.number >= retiredBefore), gbest };
}

export function swarmFigure(trials, across, up, objective, strategy) {
  const { particles, gbest } = swarmAfter(trials, objective, strategy === "large");
  const isShown = (trial) => trial && across.values[trial.row] !== null && up.values[trial.row] !== null;
  const place = ({ row }) => `${valueText(across, across.values[row])}, ${valueText(up, up.values[row])}`;
  const reading = {
    x: ({ row }) => across.values[row],
    y: ({ row }) => up.values[row],
    text: (trial) => `${caption(trial)}<br>at ${place(trial)}`,
  };
  const moves = particles.filter(({ at, from }) => isShown(at) && isShown(from));
  const each = (part) => particles.map((particle) => particle[part]).filter(isShown);
  const trail = trials.slice(-MOST_TRAIL).filter(isShown);
  return (colours) => ({
    traces: [
      points("Tried", trail, reading, { size: 4, color: translucent(colours.faint, 0.55) }),
      {
        name: "Velocity",
        mode: "lines+markers",
        x: moves.flatMap(({ at, from }) => [reading.x(from), reading.x(at), null]),
        y: moves.flatMap(({ at, from }) => [reading.y(from), reading.y(at), null]),
        line: { color: translucent(colours.accent, 0.4), width: 1.5 },
        marker: {
          symbol: "arrow",
          angleref: "previous",
          standoff: 6,
          size: moves.flatMap(() => [0, 9, 0]),
          color: colours.accent,
          line: { width: 0 },
        },
        hoverinfo: "skip",
      },
      points("pbest", each("pbest"), reading, {
        symbol: "diamond-open",
        size: 11,
        color: colours.good,
        line: { width: 1.5 },
      }),
      points("Particle", each("at"), reading, {
        size: 11,
        color: colours.accent,
        line: { color: colours.surface, width: 1.5 },
      }),
      points("gbest", [gbest].filter(isShown), reading, { ...star(colours), size: 19 }),
    ],
    layout: {
      showlegend: true,
      xaxis: parameterAxis(across),
      yaxis: parameterAxis(up),
      uirevision: `${across.name} ${up.name}`,
    },
  });
}

export function diversityFigure(sample, now) {
  const { numbers, diversity, restarts } = sample;
  const restarted = numbers.filter((_, row) => row > 0 && restarts[row] > restarts[row - 1]);
  const top = Math.max(1, ...diversity) * 1.05;
  const uprights = (name, at, line) => ({
    name,
    mode: "lines",
    x: at.flatMap((number) => [number, number, null]),
    y: at.flatMap(() => [0, top, null]),
    line,
    hoverinfo: "skip",
  });
  return (colours) => ({
    traces: [
      {
        name: "Diversity",
        mode: numbers.length > 1 ? "lines" : "markers",
        x: numbers,
        y: diversity,
        fill: "tozeroy",
        fillcolor: translucent(colours.accent, 0.1),
        line: { color: colours.accent, width: 1.5 },
        hovertext: numbers.map((number, row) => `Trial ${count(number)}: ${diversity[row]}`),
        hoverinfo: "text",
      },
      uprights("Restart", restarted, { color: colours.bad, width: 1, dash: "dot" }),
      uprights("Replay", [now], { color: colours.best, width: 2 }),
    ],
    layout: {
      showlegend: true,
      xaxis: counting("Trial", numbers.at(-1)),
      yaxis: { range: [0, top] },
      uirevision: "diversity",
    },
  });
}
