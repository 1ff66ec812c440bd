// The tab that replays the swarm.
import { chart, draw, explain } from "../charts/plot.js";
import { diversityFigure, swarmFigure } from "../charts/swarm.js";
import { rowsOf } from "../charts/trials.js";
import { h, patch } from "../dom.js";
import { count } from "../format.js";
import { button, card, select } from "../widgets.js";
import { openTrial } from "./trial.js";

const FRAMES = 160;
const FRAME_MILLISECONDS = 110;

/** The two parameters that the trials spread over best; numbers show movement better than choices. */
function liveliest({ axes }) {
  const variety = ({ values, labels }) => new Set(values).size * (labels ? 0.5 : 1);
  const names = axes
    .toSorted((a, b) => Math.min(variety(b), 50) - Math.min(variety(a), 50))
    .map(({ name }) => name);
  return [names[0], names[1] ?? names[0]];
}

/** Stands in for the second parameter where there is only one. */
function scoreAxis({ scores }, { name, label }) {
  const known = scores[name].filter((score) => score !== null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  return { name: label, values: scores[name], low, high };
}

export function swarmTab(context) {
  const [objective] = context.objectives;
  const [plane, spread] = [chart("The particles", "taller"), chart("The swarm's diversity", "taller")];
  const [menus, position, thinning] = [h("div.controls"), h("output.muted"), h("span")];
  const slider = h("input", {
    type: "range",
    min: 1,
    max: 1,
    "aria-label": "Moment of the replay",
    oninput: scrub,
  });
  const play = button("Play", () => (playing ? stop() : start()), "primary");
  const player = h("div.player", play, slider, position);
  let [chosen, replay, sample, trials] = [];
  let playing = null;

  function show() {
    const tried = trials.slice(0, slider.valueAsNumber);
    const axes = chosen.map((name) => replay.axes.find((axis) => axis.name === name));
    if (axes.includes(undefined)) return; // the newly chosen one is on its way
    if (chosen[0] === chosen[1]) axes[1] = scoreAxis(replay, objective);
    position.value = `Trial ${count(tried.at(-1).number)}`;
    draw(spread, diversityFigure(sample, tried.at(-1).number));
    return draw(plane, swarmFigure(tried, ...axes, objective, context.study.strategy), (number) =>
      openTrial(context, number),
    );
  }

  function stop() {
    playing = null;
    play.textContent = "Play";
  }

  function scrub() {
    stop();
    show();
  }

  async function start() {
    const run = {};
    playing = run;
    play.textContent = "Pause";
    if (slider.value === slider.max) slider.value = 1;
    while (playing === run && slider.isConnected && slider.value !== slider.max) {
      slider.value = slider.valueAsNumber + Math.ceil(trials.length / FRAMES);
      await Promise.all([show(), new Promise((resolve) => setTimeout(resolve, FRAME_MILLISECONDS))]);
    }
    if (playing === run) stop();
  }

  async function refresh() {
    sample = await context.load("sample", { axes: chosen ? 0 : 8 });
    player.hidden = !sample.numbers.length;
    if (player.hidden) {
      for (const element of [plane, spread]) explain(element, "The swarm sets off with the first trial.");
      return;
    }
    chosen ??= liveliest({ axes: sample.axes.slice(0, 8) });
    replay = await context.load("replay", { axis: chosen });
    trials = rowsOf(replay, objective);
    const menu = (label, side) =>
      h(
        "label.inline",
        label,
        select(label, replay.axis_names, chosen[side], (name) => {
          chosen = chosen.with(side, name);
          context.reload();
        }),
      );
    patch(menus, replay.axis_names.length > 1 && [menu("Across", 0), menu("Up", 1)]);
    const thinned =
      trials.length < replay.trials ? `, from ${count(trials.length)} of ${count(replay.trials)} trials` : "";
    thinning.textContent = `Arrows show each particle's last move${thinned}`;
    const follows = slider.value === slider.max;
    slider.max = trials.length;
    if (follows) slider.value = slider.max;
    await show();
  }

  const particles = card("Particles", { about: thinning, controls: menus }, plane, player);
  particles.classList.add("major");
  const diversity = card(
    "Diversity",
    { about: "About 1 when the particles lie at random, 0 when they have met" },
    spread,
  );
  return { element: h("div.grid", particles, diversity), refresh };
}
