// Starting a study, from a table or from a study file.
import { get } from "../api.js";
import { fileForm } from "../create/file-form.js";
import { tableForm } from "../create/table-form.js";
import { fill, h } from "../dom.js";
import { asJson } from "../json.js";
import { empty, pageHead, switcher } from "../widgets.js";

export function newStudyPage({ root, signal, fail, mayChange }, clonedId) {
  if (!mayChange) {
    return fill(
      root,
      empty("This token is read-only", h("p", "Starting a study needs a token with the admin role.")),
    );
  }
  if (clonedId) {
    const show = ({ submitted, definition, name }) => {
      // The space is spelt out, since widening a range is the commonest reason to clone.
      const text = asJson({
        ...submitted,
        name: `${name.slice(0, 190)} copy`,
        space: submitted.space ?? definition.space,
      });
      fill(root, pageHead("Clone a study"), h("div.form", fileForm(text)));
    };
    return get(`/studies/${clonedId}`, {}, signal).then(show, (problem) => signal.aborted || fail(problem));
  }
  const forms = { table: tableForm(), file: fileForm("") };
  const body = h("div.form", forms.table);
  const ways = switcher(
    "Start from",
    [
      ["table", "From a table"],
      ["file", "From a study file"],
    ],
    (way) => fill(body, forms[way]),
  );
  fill(root, pageHead("New study", ways), body);
}
