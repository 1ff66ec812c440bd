// The report: a study's pages, from the documents that its file holds.
import { fill, h } from "./dom.js";
import { parseDocument } from "./json.js";
import { studyView } from "./study/view.js";

const documents = parseDocument(document.getElementById("documents").textContent);
documents.replay.axis_names = documents.replay.axes.map((axis) => axis.name);

async function load(name, { objective } = {}) {
  return objective ? documents[name][objective] : documents[name];
}

const view = studyView(documents.study, { load, tab: location.hash.slice(1), addressOf: (tab) => `#${tab}` });
fill(document.querySelector("main"), view.element, h("p.footnote", "A report by psoengine"));
view.update(documents.study);
view.refresh();
