"""The dashboard on long studies: python -m benchmarks.dashboard {first-chart,million,importance}"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import psutil
import psycopg
from playwright.sync_api import sync_playwright

from psoengine import Swarm
from psoengine.importance import parameter_importance
from psoengine.swarm import Result
from tests.dashboard.browsing import launch
from tests.dashboard.filling import filled_study
from tests.support.cluster import Cluster
from tests.support.services import Postgres, eventually, free_port

SPACE = {f"x{index}": {"type": "float", "low": -5.0, "high": 5.0} for index in range(10)}
TABS = ("Overview", "Parameters", "Swarm", "Trials", "Definition")
# Each is the time of the frame after a chart first holds data. Both dashboards draw with Plotly; ours shows
# a still of the chart while that loads.
WATCH = """
const drawn = (selector) => new Promise((resolve) => {
  const look = () => document.querySelector(selector)
    ? setTimeout(() => resolve(performance.now() / 1000))
    : requestAnimationFrame(look);
  look();
});
const plotted = ".js-plotly-plot .trace :is(.point, .js-line)";
window.charts = { first: drawn(`.sketch, ${plotted}`), interactive: drawn(plotted) };
"""
# The peer asks for every trial again each 10 s, answered or not, which would hold up its own first chart.
NO_RELOADS = """
const repeat = setInterval;
window.setInterval = (task, gap, ...rest) => gap < 10_000 ? repeat(task, gap, ...rest) : 0;
"""
STAGES = ("first", "interactive")


def search(budget):
    """A real swarm's trials on a shifted Rastrigin function."""
    swarm, optimum = Swarm(SPACE, budget), np.random.default_rng(0).uniform(-4, 4, len(SPACE))
    while asked := swarm.ask_many(min(budget // 200, 1_000)):
        facts = {"diversity": swarm.diversity, "restarts": swarm.restarts}
        shifted = np.array([list(trial.params.values()) for trial in asked]) - optimum
        values = (shifted**2 + 10 - 10 * np.cos(2 * np.pi * shifted)).sum(axis=1).tolist()
        swarm.tell_many([Result(trial.number, value) for trial, value in zip(asked, values, strict=True)])
        for trial, value in zip(asked, values, strict=True):
            yield facts | {"params": trial.params, "value": value, "particle": trial.particle}


def analyse(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ANALYZE")


@contextmanager
def optuna_dashboard(url, results):
    import optuna

    storage = url.replace("postgresql:", "postgresql+psycopg:")
    study = optuna.create_study(storage=storage)
    distribution = optuna.distributions.distribution_to_json(optuna.distributions.FloatDistribution(-5, 5))
    times = [datetime.now() + timedelta(seconds=number / 100) for number in range(len(results) + 3)]
    tables = {
        "trials (trial_id, number, study_id, state, datetime_start, datetime_complete)": (
            (n + 1, n, 1, "COMPLETE", times[n], times[n + 3]) for n in range(len(results))
        ),
        "trial_params (trial_id, param_name, param_value, distribution_json)": (
            (n, *param, distribution)
            for n, result in enumerate(results, 1)
            for param in result["params"].items()
        ),
        "trial_values (trial_id, objective, value, value_type)": (
            (n, 0, result["value"], "FINITE") for n, result in enumerate(results, 1)
        ),
    }
    with psycopg.connect(url) as connection:
        for columns, rows in tables.items():
            with connection.cursor().copy(f"COPY {columns} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    analyse(url)
    assert study.best_value == min(result["value"] for result in results)
    port = free_port()
    command = [Path(sys.executable).with_name("optuna-dashboard"), storage, "--port", str(port), "--quiet"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            address = f"http://127.0.0.1:{port}/dashboard"
            eventually(lambda: httpx.get(address, trust_env=False).is_success, ignoring=httpx.TransportError)
            yield f"{address}/studies/1"
        finally:
            process.kill()


@contextmanager
def ours(results, budget):
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        url, folder = postgres.new_database(), stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(Cluster(folder, url)).server("--workers", 1)
        study_id = filled_study(server, SPACE, results, "rastrigin", stop={"trials": budget})
        analyse(url)
        browser = stack.enter_context(closing(launch(stack.enter_context(sync_playwright()))))
        yield postgres, server, study_id, browser


def cpu_times():
    """By process: both servers, PostgreSQL and the browser."""
    times = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times[process.pid] = sum(process.cpu_times()[:2])
    return times


def cpu_since(before):
    return sum(seconds - before.get(pid, 0) for pid, seconds in cpu_times().items())


def is_quiet():
    before = cpu_times()
    time.sleep(0.5)
    return cpu_since(before) < 0.1


@contextmanager
def visit(browser, address, token=""):
    """A page in a new profile, with nothing cached, and the wall and CPU seconds until each stage."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.add_init_script(f"sessionStorage.setItem('psoengine.token', '{token}'); {WATCH} {NO_RELOADS}")
        page = context.new_page()
        # The peer starts on importance at once, which would slow its own first chart and the next visit.
        network = context.new_cdp_session(page)
        network.send("Network.enable", {"maxTotalBufferSize": 0})
        network.send("Network.setBlockedURLs", {"urls": ["*/param_importances*"]})
        eventually(is_quiet)
        before = cpu_times()
        page.goto(address, wait_until="commit")
        yield page, [(page.evaluate(f"charts.{stage}"), cpu_since(before)) for stage in STAGES]


def first_chart(options):
    results = list(search(options.trials or 20_000))
    with (
        ours(results, len(results)) as (postgres, server, study_id, browser),
        optuna_dashboard(postgres.new_database(), results) as peer,
    ):
        addresses = {"psoengine": f"{server.url}/#/studies/{study_id}", "optuna-dashboard": peer}
        times = {name: [] for name in addresses}
        for turn in range(options.visits + 1):
            for name, address in addresses.items():
                with visit(browser, address, server.token if name == "psoengine" else "") as (page, seconds):
                    times[name].append(seconds)
                    print(name, np.round(seconds, 2).tolist(), flush=True)
                    if options.screenshots and turn == options.visits:
                        page.screenshot(path=options.screenshots / f"{name}.png", timeout=120_000)
    first = [each[0] for each in times.values()]
    later = [np.median(each[1:], axis=0) for each in times.values()]
    for label, pair in {"The server's first visit": first, "Later visits, median": later}.items():
        measures = product(STAGES, ("wall", "CPU"))
        for (stage, clock), mine, theirs in zip(measures, *map(np.ravel, pair), strict=True):
            print(f"{label}, {stage}, {clock}: {mine:.2f} s against {theirs:.2f} s, {theirs / mine:.1f}x")


def million(options):
    weigh = "performance.getEntriesByType('resource').map((each) => [each.name, each.transferSize])"
    budget = options.trials or 1_000_000
    with ours(search(budget), budget) as (_, server, study_id, browser):
        best = server.client.study(study_id)["best"]["trial"]
        for name in ("convergence", "sample", "replay", "importance", "failures", "timeline"):
            answers = [server.http.get(f"/studies/{study_id}/{name}") for _ in range(3)]
            times = ", ".join(f"{answer.elapsed.total_seconds() * 1e3:.0f}" for answer in answers)
            print(f"/{name}: {len(answers[0].content) / 1e3:.0f} kB in {times} ms")
        with visit(browser, f"{server.url}/#/studies/{study_id}", server.token) as (page, seconds):
            drawn = page.evaluate("document.querySelector('.js-plotly-plot').data.at(-1).customdata")
            print(f"first and interactive chart, wall and CPU seconds: {np.round(seconds, 2).tolist()}")
            print(f"the best trial is {best}, and the chart marks {drawn}")
            for tab in TABS:
                page.get_by_role("link", name=tab).click()
                page.wait_for_timeout(4_000)
                sizes = page.evaluate(weigh)
                data = sum(size for name, size in sizes if "/api/" in name)
                code = sum(size for _, size in sizes) - data
                print(f"after {tab}: {data / 1e3:.0f} kB of data, {code / 1e3:.0f} kB of scripts and styles")


def importance(options):
    """How often the 2 of 10 parameters that matter are ranked first, on the swarm's own trials."""
    shapes = {
        "bowl": lambda a, b: (a - 1) ** 2 + (b + 2) ** 2,
        "lopsided bowl": lambda a, b: 5 * (a - 1) ** 2 + (b + 2) ** 2,
        "interaction alone": lambda a, b: a * b,
        "Rosenbrock": lambda a, b: 100 * (b - a**2) ** 2 + (1 - a) ** 2,
        "waves": lambda a, b: np.sin(a) + np.cos(b) + 0.05 * a**2,
    }
    for budget in [options.trials] if options.trials else [30, 100, 2_000]:
        found = dict.fromkeys(shapes, 0)
        for name, shape in shapes.items():
            for seed in range(options.seeds):
                pair = np.random.default_rng(seed).choice(list(SPACE), 2, replace=False).tolist()
                swarm, params, values = Swarm(SPACE, budget, seed), [], []
                while trial := swarm.ask():
                    params.append(trial.params)
                    values.append(shape(*(trial.params[each] for each in pair)))
                    swarm.tell(trial, values[-1])
                found[name] += set(list(parameter_importance(SPACE, params, values).shares)[:2]) == set(pair)
        print(f"{budget:,} trials, of {options.seeds} seeds: {found}", flush=True)


if __name__ == "__main__":
    parts = {"first-chart": first_chart, "million": million, "importance": importance}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--visits", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--screenshots", type=Path, help="A folder for a picture of each dashboard")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
