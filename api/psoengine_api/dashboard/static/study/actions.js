// What can be done to a study.
import { download, send } from "../api.js";
import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { button, dialog, hasEnded, notice, spent, toast } from "../widgets.js";

export const fileName = (study, ending) =>
  `${study.name.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 60)}${ending}`;

export function attempt(action) {
  return () => action().catch(({ message }) => toast(message));
}

/** Runs `action` once the user has agreed. A problem shows in the dialog, which stays open. */
function confirm(title, content, verb, kind, action) {
  const problem = h("div");
  const agree = h("button", { type: "submit", class: kind }, verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    agree.disabled = true;
    try {
      await action();
      box.close();
    } catch ({ message }) {
      fill(problem, notice("error", message));
      agree.disabled = false;
    }
  };
  const box = dialog(
    title,
    h(
      "form.stack",
      { onsubmit },
      content,
      problem,
      h(
        "div.controls.end",
        button("Back", () => box.close()),
        agree,
      ),
    ),
  );
  box.classList.add("narrow");
}

/** `onChange` is called when an action has changed the study. */
export function actions(study, mayChange, onChange) {
  const path = `/studies/${study.id}`;
  const steer = (verb) => send("POST", `${path}/${verb}`).then(onChange);
  const model =
    study.has_model &&
    button(
      "Download model",
      attempt(() => download(`${path}/model`, fileName(study, ".joblib"))),
      "primary",
    );
  if (!mayChange) return [model];

  function addTrials() {
    // A study that a time limit or a target ended has budget left over, which is not what "more" counts from.
    const base = hasEnded(study) ? spent(study) : study.budget;
    const more = h("input", {
      type: "number",
      min: 1,
      step: 1,
      value: Math.min(Math.max(base, 10), 100),
      required: true,
      autofocus: true,
    });
    const lifted = { seconds: "time limit", target: "target", patience: "patience" }[study.stop_reason];
    const content = [
      h("label.field", `Trials to add to the ${count(base)}`, more),
      lifted && h("p.muted", `This lifts the ${lifted} that ended the search.`),
    ];
    confirm("Add trials", content, "Add", "primary", async () => {
      const stop = { trials: base + more.valueAsNumber, ...(lifted && { [study.stop_reason]: null }) };
      await send("PATCH", path, { stop }).then(onChange);
    });
  }

  function cancel() {
    const content = h("p", "Trials in flight are stopped. The results so far are kept.");
    confirm("Cancel this study?", content, "Cancel study", "danger", () => steer("cancel"));
  }

  function remove() {
    const content = h(
      "p",
      "This removes ",
      h("strong", study.name),
      ` with its ${plural(spent(study), "trial")} and any model. It cannot be undone.`,
    );
    confirm("Delete this study?", content, "Delete study", "danger", async () => {
      await send("DELETE", path);
      location.hash = "#/";
    });
  }

  return [
    study.state === "running" &&
      button(
        "Pause",
        attempt(() => steer("pause")),
      ),
    study.state === "paused" &&
      button(
        "Resume",
        attempt(() => steer("resume")),
        "primary",
      ),
    !hasEnded(study) && button("Cancel", cancel),
    (study.state !== "failed" || study.best) && button("Add trials", addTrials),
    h("a.button", { href: `#/new/${study.id}` }, "Clone"),
    button("Delete", remove),
    model,
  ];
}
