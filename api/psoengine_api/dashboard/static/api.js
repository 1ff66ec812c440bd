// Requests to the public API, and repeating them while a page is open.
import { parseDocument } from "./json.js";
import { storedToken } from "./token.js";

const LONGEST_REST = 5000;

/** Dispatches `reachable`, `unreachable` and `refused` (the token is no good). */
export const connection = new EventTarget();

export class Problem extends Error {
  constructor({ status, detail, errors = [] }) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }

  get isOutage() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, given]) =>
    [given].flat().map((value) => [name, value]),
  );
  const search = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
  return `api/v1${path}${search && `?${search}`}`;
}

async function exchange(path, { method = "GET", query, body, signal, read = "text" }) {
  const headers = { Authorization: `Bearer ${storedToken()}` };
  const asJson = body && !(body instanceof FormData);
  if (asJson) headers["Content-Type"] = "application/json";
  let problem = { status: 0, detail: "The server cannot be reached." };
  try {
    const options = { method, headers, signal, body: asJson ? JSON.stringify(body) : body };
    const response = await fetch(address(path, query), options);
    if (response.ok) {
      const content = await response[read]();
      connection.dispatchEvent(new Event("reachable"));
      return content;
    }
    const unexplained = { status: response.status, detail: `The server answered ${response.status}.` };
    problem = { ...unexplained, ...(await response.json().catch(() => ({}))) };
  } catch {
    signal?.throwIfAborted();
  }
  const error = new Problem(problem);
  connection.dispatchEvent(new Event(error.isOutage ? "unreachable" : "reachable"));
  if (error.status === 401) connection.dispatchEvent(new Event("refused"));
  throw error;
}

export async function get(path, query, signal) {
  return parseDocument(await exchange(path, { query, signal }));
}

export async function send(method, path, body) {
  return parseDocument((await exchange(path, { method, body })) || "null");
}

/** A link cannot carry the token, so the file is fetched and then handed to the browser. */
export async function download(path, name) {
  const url = URL.createObjectURL(await exchange(path, { read: "blob" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/**
 * Run `task` now and again after each `seconds`, or as many as it returns, while the page is open and in view,
 * and through outages. Any other problem goes to `onProblem`. Returns a function that runs it at once.
 */
export function poll(signal, seconds, task, onProblem) {
  let wake = () => {};
  let hurried = false;
  const hurry = () => {
    hurried = true;
    wake();
  };
  document.addEventListener("visibilitychange", hurry, { signal });
  (async () => {
    for (let first = true; !signal.aborted; first = false) {
      hurried = false;
      const started = performance.now();
      let gap = seconds;
      try {
        if (first || !document.hidden) gap = (await task()) ?? seconds;
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof Problem)) throw error;
        if (!error.isOutage) onProblem(error);
      }
      // A slow task rests longer, so that a busy server is not kept busy by those who watch it.
      const rest = Math.max(gap * 1000, Math.min(2 * (performance.now() - started), LONGEST_REST));
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, hurried ? 0 : rest);
      });
    }
  })();
  return hurry;
}
