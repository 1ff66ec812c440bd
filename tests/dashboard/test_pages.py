"""The dashboard and the report, in Chromium."""

import ast
import csv
import json
import subprocess

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.cluster import PSOENGINE, Cluster, environment

UNIT = {"type": "float", "low": 1, "high": 2}
MARKUP = "</script><img src=x onerror=alert(1)> &amp;"
CHOICE = "<b>%{x}&lt;</b>"
TABS = ("Parameters", "Swarm", "Trials", "Definition", "Overview")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dashboard")) as cluster:
        yield cluster.server("--workers", 1)


def visit(page, server, address="", token=None):
    page.goto(f"{server.url}/#token={token or server.token}")
    expect(page.get_by_role("heading", name="Studies", exact=True)).to_be_visible()
    assert "token" not in page.url
    page.goto(f"{server.url}/#/{address}")


def external(server, name, space=None, **fields):
    definition = {"name": name, "objective": {"kind": "external"}, "space": space or {"x": UNIT, "y": UNIT}}
    return server.client.submit(definition | fields)["id"]


def tell(server, study_id, *results):
    for result in results:
        (trial,) = server.http.post(f"/studies/{study_id}/ask").json()["trials"]
        server.http.post(f"/trials/{trial['id']}/tell", json={"attempt": 1} | result).raise_for_status()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def traces(page, name):
    """What the chart in the named card holds, by the trace's name."""
    plot = region(page, name).locator(".js-plotly-plot").first
    return {trace.get("name"): trace for trace in plot.evaluate("(plot) => plot.data")}


def test_from_an_uploaded_table_to_a_downloaded_model(page, server, tmp_path):
    size = np.random.default_rng(0).uniform(0, 10, 150).round(2)
    table = pd.DataFrame(
        {
            "size": size,
            "zone": np.arange(150) % 3,
            "sold": np.where(size + np.arange(150) % 4 > 6, "yes", "no"),
        }
    )
    table.to_csv(tmp_path / "houses.csv", index=False, sep=";")
    (tmp_path / "empty.csv").touch()
    page.expected = ["status of 422"]
    visit(page, server)
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Table", exact=True).set_input_files(tmp_path / "empty.csv")
    expect(page.locator("[data-field='objective.dataset'] .fault")).to_contain_text("empty")
    page.get_by_label("Table", exact=True).set_input_files(tmp_path / "houses.csv")
    expect(page.get_by_text("houses.csv: 150 rows, 3 columns")).to_be_visible()
    expect(page.get_by_label("Type of size")).to_have_value("number")
    page.get_by_label("Type of zone").select_option("category")
    page.get_by_label("Estimator", exact=True).select_option("linear")
    page.get_by_label("Target", exact=True).select_option("sold")
    page.get_by_label("Trials", exact=True).fill("4")
    page.get_by_text("Adjust the suggested space").click()
    page.get_by_label("C low").fill("0")
    press(page, "Start study")
    expect(page.locator("[data-field='space.C.low'] .fault")).to_contain_text("above 0")
    page.get_by_label("C low").fill("0.5")
    press(page, "Start study")

    with page.expect_download() as download:
        press(page, "Download model")
    assert download.value.suggested_filename == "houses.joblib"
    assert (joblib.load(download.value.path()).predict(table) == table["sold"]).mean() > 0.75
    expect(region(page, "On held-out rows")).to_contain_text("95% interval")
    assert np.shape(traces(page, "Confusion matrix")[None]["z"]) == (2, 2)
    submitted = server.client.study(page.url.split("/")[-1])["submitted"]
    assert (submitted["space"]["C"]["low"], submitted["objective"]["columns"]) == (0.5, {"zone": "category"})


def test_a_study_updates_live_and_across_a_restart(page, server):
    study_id = external(server, "live")
    page.expected = ["net::ERR_"]
    visit(page, server, f"studies/{study_id}")
    expect(region(page, "Trials")).to_contain_text("Waiting for a program to ask for trials")
    page.get_by_role("button", name="Pause").focus()
    tell(server, study_id, {"value": 7.5})
    expect(region(page, "Best value")).to_contain_text("7.5")
    assert traces(page, "Convergence")["Best"]["y"] == [7.5]
    expect(page.get_by_role("button", name="Pause")).to_be_focused()

    server.kill()
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    server.restart()
    tell(server, study_id, {"value": 2.25})
    expect(region(page, "Best value")).to_contain_text("2.25")
    expect(region(page, "Convergence").locator(".point")).to_have_count(3)
    expect(page.get_by_text("The server cannot be reached")).to_be_hidden()


def test_the_curve_shows_before_the_chart_library_has_come(new_page, server):
    study_id = external(server, "early")
    tell(server, study_id, {"value": 900}, {"value": 0.125})
    held = []
    new_page.route("**/plotly.js", lambda route: held.append(route))
    visit(new_page, server, f"studies/{study_id}")
    expect(new_page.locator(".sketch text")).to_have_text(["0", "1", "0.125", "900"])
    while not held:
        new_page.wait_for_timeout(50)
    held[0].continue_()
    assert traces(new_page, "Convergence")["Best"]["y"] == [0.125]
    expect(new_page.locator(".sketch")).to_have_count(0)
    new_page.get_by_label("Scale").select_option("linear")
    expect(new_page.locator(".ytick", has_text="800")).to_be_visible()


def test_more_trials_are_advised_after_a_late_gain_but_not_after_rounding(page, server):
    ids = [external(server, "twin", stop={"trials": 10}) for _ in range(2)]
    for study_id, last, advice in zip(ids, (4, 5 - 1e-12), (1, 0), strict=True):
        tell(server, study_id, *[{"value": 5}] * 9, {"value": last})
        visit(page, server, f"studies/{study_id}")
        assert traces(page, "Convergence")["Best"]["y"] == [last]
        expect(page.get_by_text("It was still improving")).to_have_count(advice)
    page.goto(f"{server.url}/#/compare/{','.join(ids)}")
    assert {f"twin ({each[:6]})" for each in ids} <= traces(page, "Best so far").keys()


def test_markup_in_names_choices_and_errors_stays_text(page, server):
    space = {CHOICE: {"type": "categorical", "choices": [CHOICE, "b"]}, "x": UNIT | {"log": True}}
    study_id = external(server, MARKUP, space, start=[{CHOICE: CHOICE, "x": 2}])
    tell(server, study_id, *({"value": value} for value in range(9)), {"error": MARKUP})
    visit(page, server)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(region(page, "Best parameters").locator("dd").first).to_have_text(CHOICE)
    expect(region(page, "Best parameters")).to_contain_text("upper bound")
    expect(region(page, "Failures").locator("code")).to_have_text(MARKUP)
    press(page, "Trial 9")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(MARKUP)
    page.keyboard.press("Escape")
    tab(page, "Parameters")
    for card in ("Importance", "Parallel coordinates", "Score by parameter"):
        expect(region(page, card).locator("svg text", has_text=CHOICE[:13]).first).to_be_visible()
    for name in TABS[1:]:
        tab(page, name)
        expect(page.locator("main .grid, main .pair").first).to_be_visible()
        assert page.locator("main img, main b").count() == 0


def test_copies_and_clones_keep_the_types_of_values(page, server):
    params = {"share": 1.0, "flag": True, "none": None, "text": 'a "b"', "layers": [2, 1.0]}
    space = {name: {"type": "categorical", "choices": [value]} for name, value in params.items()}
    study_id = external(server, "types", space | {"x": UNIT}, start=[params | {"x": 2.0}])
    tell(server, study_id, {"value": 1})
    visit(page, server, f"studies/{study_id}")
    for label, read in (("Copy JSON", json.loads), ("Copy Python", ast.literal_eval)):
        press(page, label)
        assert repr(read(page.evaluate("navigator.clipboard.readText()"))) == repr(params | {"x": 2.0})
    page.get_by_role("link", name="Clone").click()
    press(page, "Start study")
    expect(page.locator("h1")).to_have_text("types copy")
    clone, original = (server.client.study(each)["submitted"] for each in (page.url.split("/")[-1], study_id))
    assert repr(clone) == repr(original | {"name": "types copy"})


def test_a_pasted_study_its_trials_and_its_swarm(page, server):
    page.expected = ["status of 422"]
    visit(page, server, "new")
    press(page, "From a study file")
    text = "objective: {kind: formula, expression: (x - 1.2)**2 + y}\nstop: {trials: 30}\nspace:\n"
    text += "  x: {type: float, low: 1, high: 2}\n  y: {type: float, low: 0, high: HIGH}"
    page.get_by_label("Study file").fill(text.replace("HIGH", "-1"))
    press(page, "Check")
    expect(page.get_by_role("alert")).to_contain_text("space.y.low: must not be above high")
    page.get_by_label("Study file").fill(text.replace("HIGH", "1"))
    press(page, "Start study")
    expect(page.locator(".title .badge")).to_have_text("Completed")
    best = server.client.study(page.url.split("/")[-1])["best"]

    tab(page, "Trials")
    rows = page.locator("tbody tr")
    press(page, "Next")
    expect(rows).to_have_count(5)
    press(page, "Value")
    expect(rows.first.locator("td").first).to_have_text(str(best["trial"]))
    assert sum(len(trace["x"]) for trace in traces(page, "Timeline").values()) == 30
    page.get_by_label("State").select_option("failed")
    expect(page.get_by_text("No trial is failed")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Export CSV")
    assert len(list(csv.DictReader(download.value.path().read_text().splitlines()))) == 30

    tab(page, "Swarm")
    drawn = traces(page, "Particles")
    assert (drawn["gbest"]["x"], drawn["gbest"]["y"]) == ([best["params"]["x"]], [best["params"]["y"]])
    assert drawn["Velocity"]["x"] and drawn["pbest"]["x"]
    page.get_by_role("slider").press("Home")
    expect(page.locator("output")).to_have_text("Trial 0")
    assert traces(page, "Particles")["gbest"]["customdata"] == [0]
    press(page, "Play")
    expect(page.locator("output")).to_have_text("Trial 29")
    plot = region(page, "Particles").locator(".chart")
    for width in (380, 1280):
        page.set_viewport_size({"width": width, "height": 1400})
        expect(plot.locator("svg").first).to_have_attribute(
            "width", str(plot.evaluate("(e) => e.clientWidth"))
        )
    legend, area = (plot.locator(part).bounding_box() for part in (".legend", ".nsewdrag"))
    assert legend["y"] + legend["height"] / 2 < area["y"]


def test_steering_comparing_and_deleting(page, server):
    first = external(server, "steered one", stop={"trials": 5})
    second = external(server, "steered two", directions={"a": "minimize", "b": "minimize"})
    tell(server, first, {"value": 3})
    tell(server, second, *({"metrics": {"a": a, "b": b}} for a, b in ((1, 4), (2, 2), (3, 3))))
    visit(page, server)
    page.get_by_label("Search studies").fill("steered")
    expect(page.get_by_role("listitem")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Compare")
    drawn = traces(page, "Best so far")
    assert (drawn["steered one"]["y"][-1], drawn["steered two"]["y"][-1]) == (3, 1)
    page.get_by_role("link", name="steered two").click()
    assert traces(page, "Pareto front")["Pareto front"]["customdata"] == [0, 1]

    page.goto(f"{server.url}/#/studies/{first}")
    expect(page.locator("h1")).to_have_text("steered one")
    for buttons, state in (
        (["Pause"], "Paused"),
        (["Resume"], "Running"),
        (["Cancel", "Cancel study"], "Cancelled"),
    ):
        for name in buttons:
            press(page, name)
        expect(page.locator(".title .badge")).to_have_text(state)
    press(page, "Add trials")
    page.get_by_role("spinbutton").fill("20")
    page.keyboard.press("Enter")
    expect(region(page, "Trials")).to_contain_text("1 of 21")
    page.expected = ["status of 404"]
    press(page, "Delete")
    assert server.client.study(first)["state"] == "running"
    press(page, "Delete study")
    expect(page.locator("h1")).to_have_text("Studies")
    page.goto(f"{server.url}/#/studies/{first}")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()


def test_a_read_only_token_sees_everything_on_a_phone_and_is_offered_no_change(page, server):
    study_id = external(server, "a_long_name_" * 8)
    tell(server, study_id, {"value": 1}, {"value": 2})
    token = server.http.post("/tokens", json={"name": "viewer", "role": "read"}).json()["token"]
    page.set_viewport_size({"width": 360, "height": 1400})
    page.expected = ["status of 401"]
    page.goto(f"{server.url}/#token=wrong")
    expect(page.get_by_text("That token is wrong")).to_be_visible()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(page.get_by_role("link", name="New study")).to_have_count(0)
    page.get_by_role("link", name="a_long_name_").click()
    for name, sight in zip(TABS, ("too few trials", "gbest", "★ Best", "1 to 2", "Best so far"), strict=True):
        tab(page, name)
        expect(page.get_by_text(sight).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".page-head .controls > *")).to_have_count(0)
    page.get_by_role("link", name="Workers").click()
    expect(page.get_by_text("of 1 busy").first).to_be_visible()
    with page.context.new_page() as another:
        another.goto(f"{server.url}/#/workers")
        expect(another.get_by_text("of 1 busy").first).to_be_visible()


def test_the_reference_loads_from_the_server_alone(new_page, server):
    new_page.goto(f"{server.url}/docs")
    new_page.get_by_text("/api/v1/studies/{study_id}/convergence").click()
    expect(new_page.get_by_text("The trials that improved on the best")).to_be_visible()


def test_the_report_stands_alone(new_page, tmp_path):
    space = {"x": UNIT, "pick": {"type": "categorical", "choices": [MARKUP, "$b"]}}
    study = {"name": MARKUP, "objective": {"kind": "formula", "expression": "x"}, "space": space}
    (tmp_path / "study.json").write_text(json.dumps(study))
    command = [*PSOENGINE, "tune", "study.json", "--trials", "12", "--workers", "1", "--out", "out", "--json"]
    best = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment(home=tmp_path / "home")))
    alone = (tmp_path / "out" / "report.html").rename(tmp_path / "alone.html")
    new_page.goto(alone.as_uri())
    expect(new_page.locator("h1")).to_have_text(MARKUP)
    assert traces(new_page, "Convergence")["Best"]["y"] == [best["value"]]
    for name, card in (("Parameters", "Importance"), ("Swarm", "Particles"), ("Trials", "Timeline")):
        tab(new_page, name)
        assert traces(new_page, card)
    expect(new_page.locator("tbody tr")).to_have_count(12)
