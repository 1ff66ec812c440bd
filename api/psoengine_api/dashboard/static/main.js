// Signs in, and shows the page that the address names.
import { connection, get, poll } from "./api.js";
import { loadPlotly, redrawAll } from "./charts/plot.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { comparePage } from "./pages/compare.js";
import { newStudyPage } from "./pages/new-study.js";
import { signInPage } from "./pages/sign-in.js";
import { studiesPage } from "./pages/studies.js";
import { studyPage } from "./pages/study.js";
import { workersPage } from "./pages/workers.js";
import { findToken, forgetToken } from "./token.js";
import { empty } from "./widgets.js";

const PAGES = [
  [/^(?:#\/?)?$/, "studies", studiesPage],
  [/^#\/new(?:\/(\w+))?$/, "studies", newStudyPage],
  [/^#\/studies\/(\w+)(?:\/(\w+))?$/, "studies", studyPage],
  [/^#\/compare\/(\w+(?:,\w+)*)$/, "studies", comparePage],
  [/^#\/workers$/, "workers", workersPage],
];
const THEME = "psoengine.theme";
const root = document.querySelector("main");
let visit = new AbortController();
let user = null;

function leavePage() {
  visit.abort();
  visit = new AbortController();
  for (const open of document.querySelectorAll("dialog")) open.close();
  return visit.signal;
}

function signIn(message) {
  leavePage();
  forgetToken();
  user = null;
  signInPage(root, message, route);
}

async function route() {
  const signal = leavePage();
  const held = user?.token;
  const token = await findToken();
  if (signal.aborted) return;
  if (!token) return signIn();
  if (token === held) return openPage(signal);
  const identify = async () => {
    user = { ...(await get("/whoami", {}, signal)), token };
    openPage(leavePage());
  };
  poll(signal, 1, identify, (problem) => signIn(problem.message));
}

function openPage(signal) {
  const [pattern, section, page] = PAGES.find(([each]) => each.test(location.hash)) ?? [];
  document.getElementById("role").hidden = user.role === "admin";
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  const fail = (problem) => {
    leavePage();
    const title = problem.status === 404 ? "Not found" : "That did not work";
    fill(
      root,
      empty(title, h("p", capitalised(problem.message)), h("a.button", { href: "#/" }, "All studies")),
    );
  };
  if (!page) return fail({ status: 404, message: "The dashboard has no page at this address." });
  fill(root);
  page({ root, signal, fail, mayChange: user.role === "admin" }, ...pattern.exec(location.hash).slice(1));
  scrollTo(0, 0);
  root.focus({ preventScroll: true });
  // Ready for the next page. A study's own page loads it as soon as it has something to show meanwhile.
  if (page !== studyPage) setTimeout(loadPlotly, 500);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem(THEME, dataset.theme);
  redrawAll();
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
document.getElementById("theme").onclick = switchTheme;
for (const state of ["reachable", "unreachable"]) {
  connection.addEventListener(state, () => {
    document.getElementById("offline").hidden = state === "reachable";
  });
}
connection.addEventListener("refused", () => signIn("That token is wrong, or was revoked."));
addEventListener("hashchange", route);
route();
