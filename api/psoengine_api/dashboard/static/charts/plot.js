// Plotly in the page's colours and type.
import { fill, h } from "../dom.js";
import { sketch } from "./sketch.js";

const COLOURS = ["ink", "muted", "line", "surface", "accent", "best", "good", "bad", "faint"];
const CONFIG = { displayModeBar: false, showTips: false, showAxisRangeEntryBoxes: false };
const NEARLY = 50;
const charts = new Map();
let loading;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    if (globalThis.Plotly) return resolve();
    const onerror = () => {
      loading = undefined;
      reject(new Error("The chart library did not load."));
    };
    document.head.append(h("script", { src: "static/vendor/plotly.js", onload: resolve, onerror }));
  }).catch(() => new Promise((resolve) => setTimeout(resolve, 2000)).then(loadPlotly));
  return loading;
}

/** Plotly reads tags and entities in every label. This keeps a user's text as text. */
export function literal(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const translucent = (colour, alpha) => colour.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);

function palette() {
  const probe = document.body.appendChild(h("i", { hidden: true }));
  const resolved = COLOURS.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(resolved);
}

function styled(layout, colours, width) {
  const axis = ({ title, ...given } = {}) => ({
    gridcolor: translucent(colours.line, 0.7),
    linecolor: colours.line,
    zeroline: false,
    automargin: true,
    exponentformat: "e",
    fixedrange: matchMedia("(pointer: coarse)").matches, // a finger on a chart should scroll the page
    title: { text: title ?? "", standoff: 8 },
    ...given,
  });
  return {
    width,
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colours.muted },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 52, r: 12, t: layout.showlegend ? 30 : 8, b: 42 },
    showlegend: false,
    legend: {
      orientation: "h",
      x: width < 400 && !layout.margin ? -0.2 : 0,
      y: 1,
      yanchor: "bottom",
      font: { size: 11 },
    },
    hovermode: "closest",
    hoverlabel: { bgcolor: colours.surface, bordercolor: colours.line, font: { color: colours.ink } },
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
}

// Also reports an element that has left the page, whose size becomes nothing.
const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) release(target);
    else if (target.clientWidth && target.layout?.width !== target.clientWidth) render(target);
  }
});

// A chart is drawn only while it is in sight or nearly so: a page may have dozens.
const sightings = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && charts.get(target)?.isOwed) render(target, true);
    }
  },
  { rootMargin: `${NEARLY}px` },
);

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top < innerHeight + NEARLY && bottom > -NEARLY;
}

function release(element) {
  resizes.unobserve(element);
  sightings.unobserve(element);
  if (charts.delete(element)) globalThis.Plotly?.purge(element);
}

async function standIn(element) {
  const figure = charts.get(element)?.figure(palette(), element.clientWidth);
  if (figure?.maySketch) fill(element, sketch(figure, element.clientWidth, element.clientHeight));
  // Loading Plotly holds up the page, so what is already there is painted first.
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

async function render(element, anywhere = false) {
  if (!globalThis.Plotly) await standIn(element);
  await loadPlotly();
  if (!element.isConnected) release(element);
  const chart = charts.get(element);
  if (!chart || !element.clientWidth) return;
  chart.isOwed = !anywhere && !isInSight(element);
  if (chart.isOwed) return;
  const colours = palette();
  const { traces, layout } = chart.figure(colours, element.clientWidth);
  // Plotly would keep the legend where the old width put it, over the data.
  if (element.layout && element.layout.width !== element.clientWidth) globalThis.Plotly.purge(element);
  const first = !element.layout;
  if (first) fill(element);
  const sized = { height: element.clientHeight, ...layout };
  await globalThis.Plotly.react(element, traces, styled(sized, colours, element.clientWidth), CONFIG);
  if (first) element.on?.("plotly_click", ({ points }) => charts.get(element).onPick?.(points[0].customdata));
}

export const chart = (label, size = "") =>
  h("div", { class: `chart ${size}`, role: "img", "aria-label": label });

/**
 * `figure(colours, width)` gives `{traces, layout}`, and is called again for a new theme or width.
 * With `maySketch` in it too, a still stands in until Plotly has loaded.
 * `onPick` gets the `customdata` of a point that is clicked.
 */
export function draw(element, figure, onPick) {
  if (!charts.has(element)) fill(element);
  charts.set(element, { figure, onPick });
  resizes.observe(element);
  sightings.observe(element);
  return render(element);
}

/** A sentence in place of the chart. */
export function explain(element, sentence) {
  release(element);
  fill(element, h("p.unplotted", sentence));
}

export function redrawAll() {
  for (const element of charts.keys()) render(element);
}

addEventListener("beforeprint", () => {
  for (const element of charts.keys()) render(element, true);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
