"""The endpoints behind the charts, on both databases."""

from itertools import pairwise

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psoengine.space import Space
from psoengine_api.insights import thinning
from tests.dashboard.filling import filled_study

ENDPOINTS = ("convergence", "sample", "replay", "importance", "failures", "timeline")
UNIT = {"type": "float", "low": 0, "high": 1}
LENGTH, BEST = 9_000, 7_777


def get(server, study_id, name, **query):
    answer = server.http.get(f"/studies/{study_id}/{name}", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def told(server, space, results, **fields):
    """An external study with a trial for each result, and one more left running."""
    study_id = server.client.submit({"objective": {"kind": "external"}, "space": space} | fields)["id"]
    for result in [*results, None]:
        (trial,) = server.http.post(f"/studies/{study_id}/ask").json()["trials"]
        if result:
            server.http.post(f"/trials/{trial['id']}/tell", json={"attempt": 1} | result).raise_for_status()
    return study_id


@pytest.fixture(scope="module")
def long_study(server):
    """Nearly every trial improves until the best, which is the worst case for thinning."""

    def result(number):
        if number % 4 == 3:
            error = f"out of memory at step {number}" if number % 16 != 3 else f"loss is {number / 7:e}"
            return {"value": None, "error": error}
        return {"value": float(abs(BEST - number))}

    results = ({"params": {"x": number / LENGTH}} | result(number) for number in range(LENGTH))
    return filled_study(server, {"x": UNIT}, results)


def test_thinning_is_bounded_and_keeps_the_best(server, long_study):
    curve = get(server, long_study, "convergence")
    numbers = [step["number"] for step in curve["steps"]]
    assert curve["thinned"]
    assert len(numbers) <= 502
    assert (numbers[0], numbers[-1], curve["steps"][-1]["value"]) == (0, BEST, 0)
    assert max(later - earlier for earlier, later in pairwise(numbers)) < LENGTH / 200
    for name, most in (("sample", 1_021), ("replay", 4_402)):
        columns = get(server, long_study, name)
        assert len(columns["numbers"]) <= most
        row = columns["numbers"].index(BEST)
        assert (columns["scores"]["value"][row], columns["axes"][0]["values"][row]) == (0, BEST / LENGTH)
        assert len(set(columns["particles"])) == 16


def test_failures_are_grouped_whatever_their_numbers(server, long_study):
    found = get(server, long_study, "failures")
    assert (found["failed"], found["examined"]) == (2_250, 2_000)
    assert [(cause["message"][:7], cause["count"]) for cause in found["causes"]] == [
        ("out of ", 1_500),
        ("loss is", 500),
    ]
    assert found["causes"][0]["trials"][0] == LENGTH - 1


def test_the_timeline_holds_the_latest_trials(server, long_study):
    spans = get(server, long_study, "timeline")["spans"]
    assert [span["first_trial"] for span in spans] == list(range(LENGTH - 400, LENGTH))
    assert (spans[-1]["worker"], spans[-1]["start"], spans[-1]["end"]) == ("worker-3", 89.99, 90.02)


def test_importance_ranks_the_two_that_matter_first(server):
    space = {f"x{index}": UNIT for index in range(10)}
    results = ({"params": p, "value": p["x3"] ** 2 - 2 * p["x6"]} for p in Space(space).sample(100, 0))
    shares = get(server, filled_study(server, space, results), "importance")["shares"]
    assert [share["name"] for share in shares[:2]] == ["x6", "x3"]


def test_a_study_without_trials_has_empty_answers(server):
    study_id = server.client.submit({"objective": {"kind": "external"}, "space": {"x": UNIT}})["id"]
    curve, sample, replay, importance, failures, timeline = (
        get(server, study_id, each) for each in ENDPOINTS
    )
    assert (
        curve["steps"]
        == sample["numbers"]
        == replay["numbers"]
        == failures["causes"]
        == timeline["spans"]
        == []
    )
    assert "too few trials" in importance["message"]


def test_every_kind_of_parameter_becomes_axes(server):
    space = {
        "pick": {"type": "categorical", "choices": [1, 1.0, True, "1", None, "plain"]},
        "depth": {"type": "int", "low": 1, "high": 8, "log": True, "when": "pick == 'plain'"},
        "order": {"type": "permutation", "size": 2},
    }
    start = [{"pick": pick, "depth": 4, "order": [1, 0]} for pick in space["pick"]["choices"]]
    study_id = told(server, space, [{"value": 1}] * 4 + [{"error": "no"}], start=start)
    sample = get(server, study_id, "sample")
    pick, depth, first, _ = sample["axes"]
    assert [pick["labels"][index] for index in pick["values"]] == ["1", "1.0", "true", '"1"', "null", "plain"]
    assert (depth["values"], depth["log"]) == ([None] * 5 + [4], True)
    assert (first["name"], first["values"], first["high"]) == ("order[0]", [1] * 6, 1)
    assert sample["states"][-2:] == ["failed", "running"]
    assert get(server, study_id, "timeline")["spans"][-1]["state"] == "running"


def test_an_infeasible_trial_is_no_step(server):
    results = [{"value": value, "metrics": {"size": size}} for value, size in ((3, 1), (9, 7), (4, 1))]
    study_id = told(server, {"x": UNIT}, results, constraints=["size <= 5"], direction="maximize")
    assert [step["value"] for step in get(server, study_id, "convergence")["steps"]] == [3, 4]
    assert get(server, study_id, "sample")["feasible"] == [True, False, True, None]


def test_each_of_several_objectives_has_its_scores(server):
    results = [{"metrics": {"a": a, "b": b}} for a, b in ((1, 5), (2, 6), (3, 4))]
    study_id = told(server, {"x": UNIT}, results, directions={"a": "minimize", "b": "maximize"})
    assert get(server, study_id, "sample")["scores"] == {"a": [1, 2, 3, None], "b": [5, 6, 4, None]}
    assert [step["value"] for step in get(server, study_id, "convergence", objective="b")["steps"]] == [5, 6]


def test_a_wide_space_gets_fewer_trials_and_any_axis_on_request(server):
    results = ({"params": {"w": [0.5] * 9_999 + [n / 100]}, "value": -n} for n in range(100))
    study_id = filled_study(server, {"w": UNIT | {"size": 10_000}}, results)
    sample = get(server, study_id, "sample")
    assert len(sample["axes"]) == 24
    assert len(sample["numbers"]) < 60
    assert get(server, study_id, "replay", axis="w[9999]")["axes"][0]["values"][-1] == 0.99


@pytest.mark.parametrize(
    ("name", "query", "field"),
    [
        ("sample", {"axis": "y\0"}, "axis"),
        ("replay", {"axis": ["x"] * 25}, "axis"),
        ("sample", {"axes": -1}, "axes"),
        ("convergence", {"objective": ""}, "objective"),
        ("importance", {"objective": "loss"}, "objective"),
    ],
)
def test_bad_queries_name_their_field(server, long_study, name, query, field):
    answer = server.http.get(f"/studies/{long_study}/{name}", params=query)
    assert (answer.status_code, answer.json()["errors"][0]["field"]) == (422, field)


def test_insights_need_a_token_and_a_study(server, long_study):
    for name in ENDPOINTS:
        assert server.http.get(f"/studies/{'0' * 12}/{name}").status_code == 404
        assert (
            httpx.get(f"{server.url}/api/v1/studies/{long_study}/{name}", trust_env=False).status_code == 401
        )


def test_only_the_dashboards_own_files_are_served(server):
    with httpx.Client(base_url=server.url, trust_env=False) as anyone:
        page = anyone.get("/")
        assert "unsafe" not in page.headers["content-security-policy"]
        assert anyone.get("/", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
        assert anyone.get("/", headers={"Accept-Encoding": "identity"}).text == page.text
        assert anyone.get("/static/%2e%2e/serving.py").status_code == 404


@settings(derandomize=True, max_examples=60, deadline=None)
@given(length=st.integers(0, 100_000_000) | st.integers(0, 5_000), most=st.integers(8, 4_000))
def test_thinned_numbers_are_distinct_few_and_in_range(length, most):
    for numbers in (thinning.spread(length, most), windowed := thinning.windows(length, most, 200)):
        assert numbers == sorted(set(numbers))
        assert min(length, most // 2 - 1) <= len(numbers) <= most
        assert all(0 <= number < length for number in numbers)
    assert windowed[-1:] == list(range(length)[-1:])
