// One study: its heading, the verdict and the tabs. The live page and the report both show this.
import { fill, h, patch } from "../dom.js";
import { moment } from "../format.js";
import { badge } from "../widgets.js";
import { definitionTab } from "./definition.js";
import { objectivesOf } from "./objectives.js";
import { overviewTab } from "./overview.js";
import { parametersTab } from "./parameters.js";
import { swarmTab } from "./swarm.js";
import { trialsTab } from "./trials.js";
import { verdict, wasStillImproving } from "./verdict.js";

const TABS = new Map([
  ["overview", ["Overview", overviewTab]],
  ["parameters", ["Parameters", parametersTab]],
  ["swarm", ["Swarm", swarmTab]],
  ["trials", ["Trials", trialsTab]],
  ["definition", ["Definition", definitionTab]],
]);

/**
 * `load(name, query)` gives one of the study's documents. The rest of `source` is the server's, and a
 * report has none of it: `actions(study)`, `loadTrial(number)`, `exportTrials()` and `onStale()`, which asks
 * for a call to `refresh`.
 */
export function studyView(first, { tab, addressOf, ...source }) {
  const [head, summary, body] = [h("div.page-head"), h("div.stack"), h("div")];
  const tabs = h("nav.tabs", { "aria-label": "Study" });
  const context = { ...source, study: first, objectives: objectivesOf(first) };
  let shown;
  let stale = true;
  let abandon;
  let wasCutShort = false;

  // A tab calls this when one of its controls has changed what it needs.
  context.reload = () => {
    stale = true;
    (source.onStale ?? refresh)();
  };

  function open(name) {
    abandon?.(); // the new tab need not wait for what the old one was loading
    shown = TABS.get(name)[1](context);
    fill(body, shown.element);
    const link = ([each, [title]]) =>
      h(
        "a",
        {
          href: addressOf(each),
          "aria-current": each === name && "page",
          onclick: (event) => follow(event, each),
        },
        title,
      );
    patch(tabs, [...TABS].map(link));
  }

  function follow(event, name) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, "", addressOf(name));
    open(name);
    context.reload();
  }

  function update(study) {
    const mark = ({ state, counts, submitted }) => JSON.stringify([state, counts, submitted]);
    stale ||= mark(study) !== mark(context.study);
    context.study = study;
    document.title = `${study.name} · psoengine`;
    const about = [study.kind, `${study.strategy} swarm`, moment(study.created_at), study.id].join(" · ");
    const title = h(
      "div.title",
      h("div.title-line", h("h1", study.name), badge(study.state)),
      h("p.muted", about),
    );
    patch(head, title, h("div.controls", source.actions?.(study)));
    patch(summary, verdict(study, context.objectives, wasCutShort));
  }

  async function judgePace() {
    wasCutShort = await wasStillImproving(context);
    update(context.study);
  }

  /** Bring the open tab up to date, if the study has moved on. */
  async function refresh() {
    if (!stale) return;
    stale = false;
    try {
      await Promise.race([
        Promise.all([shown.refresh(), judgePace()]),
        new Promise((resolve) => {
          abandon = resolve;
        }),
      ]);
    } catch (error) {
      stale = true;
      throw error;
    }
  }

  open(TABS.has(tab) ? tab : "overview");
  return { element: h("div", head, summary, tabs, body), update, refresh };
}
