// Numbers, times and values as people read them.
import { plain } from "./json.js";

const NONE = "–";

// Numbers and dates are spelt without `Intl`, whose start-up would delay the first chart.
export const count = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** `part__setting`, as scikit-learn names nested settings, in its two parts. Any other name is one part. */
export const nameParts = (name) => /^(.+)__(.+)$/.exec(name)?.slice(1) ?? [name];

export function figure(number, digits = 5) {
  if (typeof number !== "number") return NONE;
  const size = Math.abs(number);
  if (size >= 1e9 || (size < 1e-4 && size > 0))
    return number.toExponential(digits - 2).replace(/\.?0+e/, "e");
  return String(size >= 10 ** digits ? Math.round(number) : Number(number.toPrecision(digits)));
}

/** A parameter's value in short. */
export function brief(given) {
  const value = plain(given);
  if (value === undefined) return NONE;
  if (typeof value === "string") return clipped(value, 200) || '""';
  if (typeof value === "number" && !Number.isInteger(value)) return figure(value);
  if (!Array.isArray(value)) return clipped(JSON.stringify(given), 200);
  const rest = value.length > 12 ? `, … ${count(value.length - 12)} more` : "";
  return `[${value.slice(0, 12).map(brief).join(", ")}${rest}]`;
}

export function duration(seconds) {
  if (typeof seconds !== "number") return NONE;
  if (seconds < 0.001) return seconds ? "<1 ms" : "0 s";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${figure(seconds, 2)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${figure(seconds / 3600, 2)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 5 ? "just now" : `${duration(Math.round(seconds))} ago`;
}

/** In the viewer's time zone. */
export function moment(time) {
  const date = new Date(time);
  const local = new Date(date - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}
