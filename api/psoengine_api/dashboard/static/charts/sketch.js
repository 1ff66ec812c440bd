// A still of the convergence chart, shown for the second or two that a browser takes to load Plotly.
import { h } from "../dom.js";
import { figure } from "../format.js";

const MARGIN = { left: 70, right: 12, top: 30, bottom: 42 };
const PADDING = 0.055; // about what Plotly leaves around the data, so that little moves when it takes over

function scale(values, axis, from, to) {
  const stretch = axis.type === "log" ? Math.log : Number;
  const ends = [Math.min(...values), Math.max(...values)];
  const [low, high] = ends.map(stretch);
  const share = (value) => (high > low ? (stretch(value) - low) / (high - low) : 0.5);
  return { ends, place: (value) => from + (to - from) * (PADDING + (1 - 2 * PADDING) * share(value)) };
}

/** The traces are markers, or a line of steps. */
export function sketch({ traces, layout }, width, height) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const across = scale(
    traces.flatMap(({ x }) => x),
    layout.xaxis,
    MARGIN.left,
    right,
  );
  const up = scale(
    traces.flatMap(({ y }) => y),
    layout.yaxis,
    bottom,
    MARGIN.top,
  );
  const path = ({ mode, x, y, marker, line }) => {
    const spots = x.map((_, index) => [across.place(x[index]), up.place(y[index])]);
    const step = ([left, top], index) => (index ? `H${left}V${top}` : `M${left} ${top}`);
    const isLine = mode === "lines";
    const d = spots.map(isLine ? step : (spot) => `M${spot}h0`).join("");
    return h("path", {
      d,
      stroke: (line ?? marker).color,
      "stroke-width": isLine ? line.width : Math.min(marker.size, 11),
    });
  };
  const label = (x, y, anchor, value) => h("text", { x, y, "text-anchor": anchor }, figure(value, 3));
  return h(
    "svg.sketch",
    { width, height },
    h("path.axes", { d: `M${MARGIN.left} ${MARGIN.top}V${bottom}H${right}` }),
    traces.map(path),
    across.ends.map((value) => label(across.place(value), bottom + 16, "middle", value)),
    up.ends.map((value) => label(MARGIN.left - 4, up.place(value) + 4, "end", value)),
  );
}
