// The workers, and what each runs.
import { get, poll } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { ago, count, plural } from "../format.js";
import { badge, empty, facts, pageHead, studyLink } from "../widgets.js";

const MOST_ACTIVITIES = 8;

export function workersPage({ root, signal, fail }) {
  const list = h("div");
  fill(root, pageHead("Workers"), list);
  async function refresh() {
    const { items } = await get("/workers", {}, signal);
    const advice = h(
      "p",
      "Start one with ",
      h("code", "psoengine worker"),
      ", or give the server its own with ",
      h("code", "psoengine serve --workers 2"),
      ".",
    );
    patch(
      list,
      items.length
        ? h("div.multiples", items.map(workerCard))
        : empty("No worker was seen in the last ten minutes", advice),
    );
  }
  poll(signal, 2, refresh, fail);
}

function activity({ study, study_name: name, trials, first_trial: first, since }) {
  const which = trials > 1 ? `${plural(trials, "trial")} from ${count(first)}` : `trial ${count(first)}`;
  return h(
    "li",
    studyLink(study, name),
    h("span.muted", ` ${first < 0 ? "the final fit" : which}, started ${ago(since)}`),
  );
}

function workerCard(worker) {
  const { name, running, slots, modules, commands } = worker;
  const state = running.length ? badge("running", "busy") : badge("completed", "idle");
  return h(
    "section.card.stack",
    { "aria-label": name },
    h("div.title-line", h("h2", name), worker.alive ? state : badge("failed", "silent")),
    h("progress", { max: slots, value: running.length, "aria-label": "Busy slots" }),
    facts([
      ["Slots", `${count(running.length)} of ${count(slots)} busy`],
      ["Queues", worker.queues.join(", ")],
      modules.length && ["Modules", modules.join(", ")],
      commands.length && ["Commands", commands.join(", ")],
      ["Last seen", ago(worker.last_seen)],
    ]),
    running.length > 0 &&
      h(
        "ul.sentences",
        running.slice(0, MOST_ACTIVITIES).map(activity),
        running.length > MOST_ACTIVITIES &&
          h("li.muted", `and ${count(running.length - MOST_ACTIVITIES)} more`),
      ),
  );
}
