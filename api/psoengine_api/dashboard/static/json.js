// JSON that keeps users' values as they were written. To an estimator, 1.0 and 1 are different settings.
const WRITTEN_BY_USERS = new Set(["params", "estimator_params", "submitted", "choices"]);
// In these, `params` would be the name of a parameter or a metric.
const KEYED_BY_USERS = new Set(["space", "metrics", "scores", "convergence", "importance"]);

const isRaw = (value) => JSON.isRawJSON?.(value) ?? false;
const isContainer = (value) => typeof value === "object" && value !== null && !isRaw(value);

/** Whole floats, and integers too large for JavaScript, stay as their source text. */
export function parseExact(text) {
  return JSON.parse(text, (_key, value, context) =>
    Number.isInteger(value) && context && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** A value from `parseExact` as one to calculate with. */
export const plain = (value) => (isRaw(value) ? Number(value.rawJSON) : value);

function plainOutsideParams(value, within) {
  if (!isContainer(value)) return plain(value);
  if (Array.isArray(value)) return value.map((member) => plainOutsideParams(member));
  const isExact = (key) => WRITTEN_BY_USERS.has(key) && !KEYED_BY_USERS.has(within);
  const convert = ([key, inner]) => [key, isExact(key) ? inner : plainOutsideParams(inner, key)];
  return Object.fromEntries(Object.entries(value).map(convert));
}

/** A document of the API, in which only params and definitions are exact. */
export function parseDocument(text) {
  return /"(params|submitted)"/.test(text) ? plainOutsideParams(parseExact(text)) : JSON.parse(text);
}

/** JSON on one line if it fits, and otherwise with a line for each member. */
export function asJson(value, indent = "") {
  return layOut(value, indent, JSON.stringify);
}

export function asPython(value) {
  const words = new Map([
    [true, "True"],
    [false, "False"],
    [null, "None"],
  ]);
  return layOut(value, "", (scalar) => words.get(scalar) ?? JSON.stringify(scalar));
}

function layOut(value, indent, spell) {
  if (!isContainer(value)) return spell(value);
  const list = Array.isArray(value);
  const inner = `${indent}  `;
  const members = Object.entries(value).map(
    ([key, member]) => (list ? "" : `${JSON.stringify(key)}: `) + layOut(member, inner, spell),
  );
  const [open, close] = list ? "[]" : "{}";
  const line = open + members.join(", ") + close;
  if (line.length <= 80 || (list && !value.some(isContainer))) return line;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}
