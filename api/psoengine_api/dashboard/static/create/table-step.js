// Uploading a table, and seeing how it was read.
import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { card, notice, select, table } from "../widgets.js";
import { field } from "./faults.js";

const TYPES = ["number", "category", "date", "text", ["drop", "leave out"]];
const AUTOMATIC = ["", "automatic"];

/** Calls `onRead(dataset)` after each upload, `onRetype()` when a type is changed, or `onProblem`. */
export function tableStep({ onRead, onRetype, onProblem }) {
  let file;
  let types = new Map();
  let uploads = 0;
  const given = {};
  const [prompt, columns] = [h("strong", "Drop a table here, or choose a file"), h("div.stack")];
  const picker = h("input.unseen", {
    type: "file",
    "aria-label": "Table",
    onchange: () => take(picker.files[0]),
  });
  const zone = h("label.drop", picker, prompt, h("span.muted", "CSV, TSV, Excel or Parquet"));
  zone.ondragover =
    zone.ondragleave =
    zone.ondrop =
      (event) => {
        event.preventDefault();
        zone.classList.toggle("over", event.type === "dragover");
        if (event.type === "drop") take(event.dataTransfer.files[0]);
      };

  function take(chosen) {
    if (!chosen) return;
    file = chosen;
    picker.value = ""; // so that the same file, once mended, can be chosen again
    upload();
  }

  const reading = () => Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ""));

  async function upload() {
    const turn = ++uploads;
    const body = new FormData();
    body.set("file", file);
    body.set("options", JSON.stringify(reading()));
    prompt.textContent = `Reading ${file.name}…`;
    const { dataset, problem } = await send("POST", "/datasets", body).then(
      (read) => ({ dataset: read }),
      (error) => ({ problem: error }),
    );
    if (turn !== uploads) return;
    types = new Map();
    prompt.textContent = dataset
      ? `${file.name}: ${plural(dataset.rows, "row")}, ${plural(dataset.columns.length, "column")}`
      : file.name;
    zone.classList.toggle("filled", Boolean(dataset));
    options.hidden = false;
    fill(columns, dataset && describe(dataset));
    onRead(dataset);
    if (problem) onProblem({ message: problem.message, errors: problem.errors.map(inObjective) });
  }

  function describe(dataset) {
    const row = ({ name, type, missing }) => {
      const retype = (chosen) => {
        types.set(name, chosen);
        onRetype();
      };
      return h(
        "tr",
        h("td.wraps", name),
        h("td", select(`Type of ${name}`, TYPES, type, retype)),
        h("td.number.muted", missing ? count(missing) : "none"),
      );
    };
    return [
      (dataset.reading.notes ?? []).map((note) => notice("hint", note)),
      h(
        "div.capped",
        { "data-field": "objective.columns" },
        table(["Column", "Read as", h("th.number", "Missing")], dataset.columns.map(row)),
      ),
    ];
  }

  function option(label, name, choices) {
    const set = (text) => {
      given[name] = name === "header_row" && /^\d+$/.test(text) ? Number(text) : text;
      upload();
    };
    const control = choices
      ? select(label, [AUTOMATIC, ...choices], "", set)
      : h("input", { placeholder: "automatic", onchange: ({ target }) => set(target.value) });
    return field(label, `objective.${name}`, control);
  }

  const options = h(
    "details",
    { hidden: true },
    h("summary", "Reading options"),
    h(
      "div.fields",
      option("Separator", "separator", ["comma", "semicolon", "tab", "pipe", "space"]),
      option("Decimal mark", "decimal", [
        [".", "point"],
        [",", "comma"],
      ]),
      option("Order of dates", "date_order", [
        ["dmy", "day, month, year"],
        ["mdy", "month, day, year"],
        ["ymd", "year, month, day"],
      ]),
      option("Encoding", "encoding"),
      option("Sheet", "sheet"),
      option("Header row", "header_row"),
    ),
  );

  return {
    element: card(
      "1. The table",
      {},
      h("div.stack", h("div", { "data-field": "objective.dataset" }, zone), columns, options),
    ),
    options: () => ({ ...reading(), ...(types.size && { columns: Object.fromEntries(types) }) }),
  };
}

/** An upload names its options as `options.sheet`, and the file not at all. */
function inObjective(fault) {
  return { ...fault, field: `objective.${fault.field.replace(/^options\./, "") || "dataset"}` };
}
