// One study, kept live.
import { download, get, poll } from "../api.js";
import { fill } from "../dom.js";
import { actions, attempt, fileName } from "../study/actions.js";
import { studyView } from "../study/view.js";
import { hasEnded } from "../widgets.js";

export function studyPage({ root, signal, fail, mayChange }, id, tab) {
  const path = `/studies/${id}`;
  let view;
  let hurry;

  function open(first) {
    view = studyView(first, {
      tab,
      addressOf: (name) => `#${path}/${name}`,
      load: (name, query) => get(`${path}/${name}`, query, signal),
      loadTrial: (number) => get(`/trials/${id}-${number}`),
      exportTrials: attempt(() => download(`${path}/trials.csv`, fileName(first, "-trials.csv"))),
      actions: (study) => actions(study, mayChange, () => followNow()),
      onStale: () => hurry(),
    });
    fill(root, view.element);
    // The charts have a loop of their own, so that a slow one never holds up the figures above them.
    hurry = poll(signal, 1.5, view.refresh, fail);
  }

  async function follow() {
    const study = await get(path, {}, signal);
    if (!view) open(study);
    view.update(study);
    return hasEnded(study) ? 5 : 1;
  }

  const followNow = poll(signal, 1, follow, fail);
}
