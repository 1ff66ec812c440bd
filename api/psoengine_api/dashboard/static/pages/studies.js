// The list of studies.
import { get, poll } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { ago, count, duration, figure } from "../format.js";
import {
  badge,
  empty,
  hasEnded,
  pageHead,
  pager,
  progress,
  spent,
  stateMenu,
  studyLink,
} from "../widgets.js";

const PAGE = 50;
const MOST_COMPARED = 8;
const STATES = ["running", "paused", "completed", "failed", "cancelled"];

export function studiesPage({ root, signal, fail, mayChange }) {
  const query = { search: "", state: "" };
  const chosen = new Set();
  let cursors = [];
  const list = h("div");
  const compare = h(
    "button",
    { type: "button", disabled: true, title: `Tick 2 to ${MOST_COMPARED} studies` },
    "Compare",
  );
  compare.onclick = () => location.assign(`#/compare/${[...chosen]}`);

  function ask(changes, newCursors = []) {
    Object.assign(query, changes);
    cursors = newCursors;
    hurry();
  }

  function tick(study) {
    const onchange = ({ target }) => {
      chosen[target.checked ? "add" : "delete"](study.id);
      compare.disabled = chosen.size < 2 || chosen.size > MOST_COMPARED;
    };
    return h("input", {
      type: "checkbox",
      "aria-label": `Compare ${study.name}`,
      checked: chosen.has(study.id),
      onchange,
    });
  }

  async function refresh() {
    const { items, next } = await get("/studies", { ...query, limit: PAGE, after: cursors.at(-1) }, signal);
    const isWhole = !query.search && !query.state && !cursors.length;
    filters.hidden = isWhole && !items.length;
    patch(
      list,
      items.length > 0 &&
        h(
          "ul.card.studies",
          items.map((study) => h("li", tick(study), summary(study))),
        ),
      !items.length &&
        (isWhole
          ? welcome(mayChange)
          : empty("No study matches", h("p", "Search by a part of the name, or by the id."))),
      pager(cursors, next, (turned) => ask({}, turned)),
    );
  }

  const filters = h(
    "div.controls.filters",
    { hidden: true },
    h("input", {
      type: "search",
      placeholder: "Search studies",
      "aria-label": "Search studies",
      maxlength: 200,
      oninput: ({ target }) => ask({ search: target.value.trim() }),
    }),
    stateMenu(STATES, (state) => ask({ state })),
    compare,
  );
  fill(
    root,
    pageHead("Studies", mayChange && h("a.button.primary", { href: "#/new" }, "New study")),
    filters,
    list,
  );
  const hurry = poll(signal, 2, refresh, fail);
}

function summary(study) {
  const time =
    study.seconds_left === null
      ? hasEnded(study) && duration(study.elapsed)
      : `${duration(Math.max(study.seconds_left, 1))} left`;
  const aim = { minimize: "lowest", maximize: "highest" }[study.direction];
  const about = [
    `${study.kind} · ${ago(study.created_at)}`,
    study.waiting && [" · ", h("span.remark", `waiting for ${study.waiting}`)],
  ];
  return [
    h("div.name", studyLink(study.id, study.name), h("p.muted", about)),
    h("div.state", badge(study.state)),
    h(
      "div.advance",
      progress(study),
      h("p.muted", h("span", `${count(spent(study))} of ${count(study.budget)}`), h("span", time)),
    ),
    h("div.value", h("strong", aim ? figure(study.best?.value) : "Pareto"), h("p.muted", aim ?? "front")),
    study.error && h("p.remark.error", study.error),
  ];
}

function welcome(mayChange) {
  return empty(
    "No studies yet",
    h("p", "Bring a table and get a tuned model, or describe any objective in a study file."),
    mayChange && h("a.button.primary", { href: "#/new" }, "Start the first study"),
    h("p", "From a terminal: ", h("code", "psoengine submit study.yaml")),
  );
}
