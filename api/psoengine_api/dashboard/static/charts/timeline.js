// Which worker ran what, and when.
import { capitalised, clipped, count, duration } from "../format.js";
import { literal } from "./plot.js";
import { timeUnit } from "./scales.js";

const FEWEST_LANES = 5; // or the bars of one slot would fill the chart

/** Gives each span a lane, so that a worker has as many lanes as it had trials at once. */
function inLanes(spans) {
  const placed = [];
  const workers = [];
  let firstLane = 0;
  const byWorker = Map.groupBy(
    spans.toSorted((a, b) => a.start - b.start),
    ({ worker }) => worker ?? "outside program",
  );
  for (const name of [...byWorker.keys()].sort()) {
    const ends = [];
    for (const span of byWorker.get(name)) {
      const free = ends.findIndex((end) => end <= span.start);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = span.end;
      placed.push({ ...span, lane: firstLane + lane });
    }
    workers.push({ name, middle: firstLane + (ends.length - 1) / 2 });
    firstLane += ends.length + 0.5;
  }
  return { placed, workers, lanes: firstLane - 0.5 };
}

function describe({ first_trial: first, trials, start, end }) {
  const which = trials > 1 ? `${count(trials)} trials from ${count(first)}` : `Trial ${count(first)}`;
  return `${which}: ${duration(end - start)}`;
}

export function timelineFigure(spans) {
  const { placed, workers, lanes } = inLanes(spans);
  const spare = Math.max(FEWEST_LANES - lanes, 0) / 2;
  const { title, size } = timeUnit(Math.max(...spans.map(({ end }) => end)));
  return (colours, width) => {
    const states = {
      completed: colours.accent,
      pruned: colours.faint,
      failed: colours.bad,
      running: colours.good,
      cancelled: colours.line,
    };
    const traces = [...Map.groupBy(placed, ({ state }) => state)].map(([state, some]) => ({
      type: "bar",
      orientation: "h",
      name: capitalised(state),
      base: some.map(({ start }) => start / size),
      x: some.map(({ start, end }) => Math.max(end - start, 0.001) / size),
      y: some.map(({ lane }) => lane),
      width: 0.7,
      customdata: some.map((span) => span.first_trial),
      hovertext: some.map(describe),
      hoverinfo: "text",
      marker: {
        color: states[state],
        line: { color: colours.surface, width: spans.length > width / 6 ? 0 : 1 },
      },
    }));
    const yaxis = {
      tickvals: workers.map(({ middle }) => middle),
      ticktext: workers.map(({ name }) => `${literal(clipped(name, width < 500 ? 10 : 24))} `),
      range: [lanes - 0.4 + spare, -0.6 - spare],
      showgrid: false,
    };
    const layout = {
      showlegend: true,
      barmode: "overlay",
      xaxis: { title: `${title} since the first trial` },
      yaxis,
    };
    return { traces, layout: { ...layout, uirevision: "timeline" } };
  };
}
