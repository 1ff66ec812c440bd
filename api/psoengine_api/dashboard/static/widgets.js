// The pieces that pages share.
import { fill, h } from "./dom.js";
import { capitalised, count, nameParts } from "./format.js";

export const spent = ({ counts }) => counts.completed + counts.pruned + counts.failed;
export const hasEnded = ({ state }) => !["running", "paused"].includes(state);
export const studyLink = (id, name) => h("a", { href: `#/studies/${id}` }, name);
export const badge = (state, text = state) => h(`span.badge.${state}`, capitalised(text));
export const button = (text, onclick, kind = "") =>
  h("button", { type: "button", class: kind, onclick }, text);
export const notice = (kind, ...content) =>
  h(`p.notice.${kind}`, { role: kind === "error" ? "alert" : null }, content);
export const empty = (title, ...advice) => h("div.empty", h("h2", title), advice);

/** A sentence of the server's, with what it put in backticks set as code. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** A parameter's name, with the `part` of `part__setting` set small above the rest. */
export function parameterName(name) {
  const parts = nameParts(name);
  return parts.length > 1 ? [h("small.part", parts[0]), parts[1]] : name;
}

export function pageHead(title, ...controls) {
  document.title = `${title} · psoengine`;
  return h("div.page-head", h("h1", title), h("div.controls", controls));
}

/** `controls` stand beside the title, and `about` under it. */
export function card(title, { about, controls, wide } = {}, ...body) {
  const heading = h("div", h("h2", title), about && h("p.muted", about));
  const head = h("div.card-head", heading, controls && h("div.controls", controls));
  return h(wide ? "section.card.wide" : "section.card", { "aria-label": title }, head, body);
}

export function progress(study) {
  const label = `${count(spent(study))} of ${count(study.budget)} trials`;
  return h(`progress.${study.state}`, { max: study.budget, value: spent(study), "aria-label": label });
}

export function table(headings, rows) {
  const cells = headings.map((heading) => (heading instanceof Node ? heading : h("th", heading)));
  return h("div.scrolls", h("table", h("thead", h("tr", cells)), h("tbody", rows)));
}

/** Pairs of a name and a value; those that are false are left out. */
export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** `options` are values, or pairs of a value and its text. */
export function select(label, options, chosen, onchange) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    { "aria-label": label, onchange: (event) => onchange?.(event.target.value) },
    pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** A row of buttons, one of which is pressed. */
export function switcher(label, options, onchange) {
  const group = h("div.switcher", { role: "group", "aria-label": label });
  const press = (pressed) => {
    for (const each of group.children) each.ariaPressed = String(each === pressed);
  };
  for (const [value, text] of options) {
    const choose = ({ target }) => {
      press(target);
      onchange(value);
    };
    group.append(button(text, choose));
  }
  press(group.firstChild);
  return group;
}

/** `cursors` holds the `after` of each page turned so far, and `onTurn` is given the new ones. */
export function pager(cursors, next, onTurn) {
  if (next === null && !cursors.length) return null;
  const turn = (text, enabled, turned) =>
    h("button", { type: "button", disabled: !enabled, onclick: () => onTurn(turned) }, text);
  return h(
    "div.pager",
    turn("Previous", cursors.length, cursors.slice(0, -1)),
    h("span.muted", `Page ${count(cursors.length + 1)}`),
    turn("Next", next !== null, [...cursors, next]),
  );
}

export function stateMenu(states, onchange) {
  return select(
    "State",
    [["", "All states"], ...states.map((state) => [state, capitalised(state)])],
    "",
    onchange,
  );
}

/** A modal dialog, which leaves the page when it closes. */
export function dialog(title, ...content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const close = h(
    "button.quiet",
    { type: "button", "aria-label": "Close", onclick: () => element.close() },
    "✕",
  );
  fill(element, h("div.card-head", h("h2", title), close), content);
  document.body.append(element);
  element.showModal();
  return element;
}

export function toast(text) {
  const element = h("p.toast", { role: "status" }, text);
  document.body.append(element);
  setTimeout(() => element.remove(), 2000 + 40 * text.length);
}

export function copyButton(label, text) {
  return button(label, async () => {
    try {
      await navigator.clipboard.writeText(text());
      toast("Copied");
    } catch {
      // Browsers offer the clipboard only to HTTPS and localhost.
      dialog(label, h("textarea", { rows: 12, readonly: true }, text())).lastChild.select();
    }
  });
}
