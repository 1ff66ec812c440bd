// A study from a table, with no code.
import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { card, prose, select } from "../widgets.js";
import { clearFaults, field, showFaults, startingForm } from "./faults.js";
import { spaceEditor, typedNumber } from "./space-editor.js";
import { tableStep } from "./table-step.js";

const ESTIMATORS = [
  "auto",
  "linear",
  "gradient_boosting",
  "mlp",
  "extra_trees",
  "random_forest",
  "svm",
  "knn",
];

export function tableForm() {
  let dataset;
  let previews = 0;
  let suggestion;
  const editor = spaceEditor();
  const notes = h("ul.sentences.muted");
  const menu = (options) => select("", options, "", preview);
  const objective = {
    target: menu([]),
    estimator: menu(ESTIMATORS.map((name) => [name, name === "auto" ? "try several" : name])),
    task: menu([["", "automatic"], "classification", "regression"]),
    scoring: h("input", { placeholder: "log loss or RMSE", onchange: preview }),
    group: menu([]),
  };
  const [name, trials, seconds] = [
    h("input", { maxlength: 200 }),
    h("input", { value: 100, inputmode: "numeric" }),
    h("input", { placeholder: "none", inputmode: "numeric" }),
  ];
  const filled = (controls, read) =>
    Object.fromEntries(
      Object.entries(controls)
        .filter(([, { value }]) => value)
        .map(([key, { value }]) => [key, read(value)]),
    );

  const upload = tableStep({ onRead, onRetype: preview, onProblem: (problem) => showFaults(form, problem) });
  const objectiveSpec = () => ({
    kind: "model",
    dataset: dataset.id,
    ...upload.options(),
    ...filled(objective, String),
  });

  function onRead(read) {
    dataset = read;
    clearFaults(form);
    aim.hidden = !dataset;
    search.hidden = true;
    if (!dataset) return;
    for (const [key, none] of [
      ["target", "choose a column"],
      ["group", "none"],
    ]) {
      const chosen = objective[key].value;
      fill(
        objective[key],
        new Option(none, ""),
        dataset.columns.map(({ name }) => new Option(name, name, false, name === chosen)),
      );
    }
    name.value = dataset.name.replace(/\.\w+$/, "");
    preview();
  }

  async function preview() {
    const turn = ++previews;
    clearFaults(form);
    if (!objective.target.value) return;
    try {
      const planned = await send("POST", "/studies/preview", {
        text: JSON.stringify({ objective: objectiveSpec() }),
      });
      if (turn !== previews) return;
      fill(
        notes,
        planned.notes.map((note) => h("li", prose(note))),
      );
      // The user's edits stay for as long as the suggestion that they were made to.
      if (suggestion !== JSON.stringify(planned.definition.space)) editor.show(planned.definition.space);
      suggestion = JSON.stringify(planned.definition.space);
      search.hidden = false;
    } catch (problem) {
      if (turn !== previews) return;
      fill(notes);
      search.hidden = true;
      showFaults(form, problem);
    }
  }

  const aim = card(
    "2. What to predict",
    {},
    h(
      "div.stack",
      { "data-field": "objective" },
      h(
        "div.fields",
        field("Target", "objective.target", objective.target),
        field("Estimator", "objective.estimator", objective.estimator),
        field("Task", "objective.task", objective.task),
        field("Scoring", "objective.scoring", objective.scoring, "A scikit-learn scorer, such as roc_auc"),
        field("Group", "objective.group", objective.group, "Rows that share it stay in one fold"),
      ),
      notes,
    ),
  );
  const search = h(
    "div.stack",
    card(
      "3. The search",
      {},
      h(
        "div.stack",
        h(
          "div.fields",
          field("Name", "name", name),
          field("Trials", "stop.trials", trials),
          field("Time limit in seconds", "stop.seconds", seconds),
        ),
        h("details", h("summary", "Adjust the suggested space"), editor.element),
      ),
    ),
    h("div.controls.end", h("button.primary", { type: "submit" }, "Start study")),
  );
  aim.hidden = true;
  search.hidden = true;

  async function start() {
    if (search.hidden) throw new Error("Choose a table and its target first.");
    const stop = filled({ trials, seconds }, typedNumber);
    return send("POST", "/studies", {
      ...filled({ name }, String),
      objective: objectiveSpec(),
      space: editor.edited(),
      stop,
    });
  }

  const form = startingForm(start, upload.element, aim, search, h("div", { "data-field": "" }));
  return form;
}
