"""The lifecycle without processes: scheduling, and a state machine of everything that can arrive."""

import random
import secrets
from collections import Counter
from contextlib import suppress
from functools import partial
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine

from psoengine.errors import ConflictError, InputError
from psoengine.settings import Settings
from psoengine.spec.base import parse
from psoengine.spec.study import StudyChange, StudySpec
from psoengine.spec.work import Claim, Report, Result, Unfit, WorkerInfo
from psoengine_api.lifecycle import control, offers, results
from psoengine_api.service import Service
from psoengine_api.store.schema import swarms
from tests.support.studies import UNIT, formula


@pytest.fixture
def open_service(tmp_path, new_database):
    """Each call is another server, with nothing cached, on the same store."""
    opened, settings = [], Settings(home=tmp_path, database_url=new_database())

    def another():
        opened.append(Service(settings))
        return opened[-1]

    yield another
    for service in opened:
        service.database.close()


def submit(service, definition):
    return service.submissions.submit(parse(StudySpec, definition))


def new_claim(queue="default", worker="0" * 8):
    return Claim(lease=secrets.token_hex(8), worker=WorkerInfo(id=worker, name="w", slots=1, queues=[queue]))


def report_of(lease, **fields):
    values = [Result(number=n, value=(params["x"] - 0.3) ** 2, seconds=1e-5) for n, params in lease.trials]
    return Report(
        **{"study": lease.study.id, "lease": lease.id, "attempt": lease.attempt, "results": values} | fields
    )


def all_trials(service, study_id):
    return service.trials.page(study_id, 10_000).items


def test_studies_share_slots_evenly_within_their_queues_and_caps(open_service):
    service = open_service()
    first, second = submit(service, formula()), submit(service, formula())
    capped, elsewhere = submit(service, formula(parallelism=1)), submit(service, formula(queue="gpu"))
    taken = Counter(service.desk.claim(new_claim()).lease.study.id for _ in range(9))
    assert taken == {first: 4, second: 4, capped: 1}
    assert service.studies.get(elsewhere).waiting == "a worker on queue gpu"
    assert service.desk.claim(new_claim("gpu")).lease.study.id == elsewhere


def test_one_slot_takes_studies_in_turn(open_service):
    service = open_service()
    studies = [submit(service, formula()) for _ in range(3)]
    lease, served = service.desk.claim(new_claim()).lease, []
    for _ in range(6):
        served.append(lease.study.id)
        lease = service.desk.report(report_of(lease, next=new_claim())).lease
    assert Counter(served) == dict.fromkeys(studies, 2)


def test_a_worker_that_cannot_load_the_objective_spends_no_budget(open_service):
    service = open_service()
    study_id = submit(service, formula())
    service.desk.report(report_of(service.desk.claim(new_claim()).lease))
    lease = service.desk.claim(new_claim(worker="b" * 8)).lease
    service.desk.report(
        report_of(lease, results=[], unfit=Unfit(worker="b" * 8, error="no module named torch"))
    )
    assert service.desk.claim(new_claim(worker="b" * 8)).lease is None
    assert "torch" in service.studies.get(study_id).waiting
    again = service.desk.claim(new_claim()).lease
    assert (again.trials, again.attempt) == (lease.trials, 1)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"stop": {"trials": 24, "patience": 4}},
        {"swarm": {"strategy": "large"}},
        {"swarm": {"strategy": "classic"}},
    ],
    ids=["guided", "patience", "large", "classic"],
)
def test_a_reproducible_study_ignores_workers_timing_and_restarts(open_service, fields):
    def run(slots, seed):
        service, chance, held = open_service(), random.Random(seed), []
        study_id = submit(
            service, formula(trials=24, space={"x": UNIT, "y": UNIT}, reproducible=True) | fields
        )
        while service.studies.get(study_id).state == "running":
            while len(held) < slots and (lease := service.desk.claim(new_claim()).lease):
                held.append(lease)
            report = report_of(held.pop(chance.randrange(len(held))))
            for result in report.results:
                result.seconds = chance.random()
            service.desk.report(report)
            if slots > 1 and chance.random() < 0.2:
                service.database.close()
                service = open_service()
        return [(trial.params, trial.value, trial.state) for trial in all_trials(service, study_id)]

    assert run(1, seed=0) == run(8, seed=1) == run(3, seed=2)


def test_whatever_arrives_each_result_counts_once_and_the_budget_is_exact(open_service):
    servers = [open_service(), open_service()]
    server = st.sampled_from(servers)
    position = st.integers(0, 1_000)

    class Lifecycle(RuleBasedStateMachine):
        @initialize(
            budget=st.sampled_from([3, 8, 300]), reproducible=st.booleans(), cap=st.sampled_from([None, 2])
        )
        def start(self, budget, reproducible, cap):
            self.queue, self.budget = secrets.token_hex(4), budget
            fields = {"reproducible": reproducible and budget < 300, "parallelism": cap, "queue": self.queue}
            self.id = submit(servers[0], formula(trials=budget, swarm={"strategy": "large"}, **fields))
            self.leases, self.sent, self.acknowledged = [], [], {}

        @rule(service=server, again=server)
        def claim_twice(self, service, again):
            claim = new_claim(self.queue)
            if lease := service.desk.claim(claim).lease:
                assert again.desk.claim(claim).lease.trials == lease.trials
                self.leases.append(lease)

        @precondition(lambda self: self.leases)
        @rule(
            service=server,
            which=position,
            how=st.sampled_from(["all", "all", "some", "none", "crash", "error"]),
            claims=st.booleans(),
        )
        def report(self, service, which, how, claims):
            claim = new_claim(self.queue) if claims else None
            report = report_of(self.leases.pop(which % len(self.leases)), next=claim)
            del report.results[{"all": 10_000, "none": 0}.get(how, 1) :]
            for result in report.results if how in ("crash", "error") else ():
                result.value, result.error, result.crashed = None, how, how == "crash"
            is_current = service.roster.study_of_lease(report.lease)
            try:
                granted = service.desk.report(report).lease
            except ConflictError:
                assert not is_current
                return
            if granted:
                assert servers[0].desk.report(report).lease.trials == granted.trials
                self.leases.append(granted)
            self.sent.append(report.model_copy(update={"next": None}))
            for result in report.results if is_current and how != "crash" else ():
                assert result.number not in self.acknowledged
                self.acknowledged[result.number] = result.value

        @precondition(lambda self: self.sent)
        @rule(service=server, which=position)
        def repeat_a_report(self, service, which):
            before = service.studies.get(self.id).counts
            service.desk.report(self.sent[which % len(self.sent)])
            assert service.studies.get(self.id).counts == before

        @precondition(lambda self: self.leases)
        @rule(service=server, which=position)
        def expire(self, service, which):
            lease = self.leases[which % len(self.leases)]
            service.keeper.apply(self.id, partial(results.expire, lease_ids={lease.id}))

        @rule(service=server, action=st.sampled_from([control.pause, control.resume, control.cancel]))
        def steer(self, service, action):
            with suppress(ConflictError):
                service.control(self.id, action)

        @rule(service=server, more=st.integers(0, 2))
        def extend(self, service, more):
            with suppress(ConflictError):
                wanted = StudyChange(stop={"trials": self.budget + more})
                service.control(self.id, partial(control.change, wanted=wanted))
                self.budget += more

        @invariant()
        def the_views_agree_with_the_trials(self):
            study, trials = servers[0].studies.get(self.id), all_trials(servers[1], self.id)
            assert +Counter(dict(study.counts)) == Counter(trial.state for trial in trials)
            assert study.counts.spent + study.counts.running <= self.budget
            values = [trial.value for trial in trials if trial.state == "completed"]
            assert (study.best and study.best.value) == min(values, default=None)

        def teardown(self):
            if not hasattr(self, "id"):
                return
            service = servers[0]
            self.extend(service, 0)
            self.steer(service, control.take_over)
            while lease := service.desk.claim(new_claim(self.queue)).lease:
                service.desk.report(report_of(lease))
            study, trials = service.studies.get(self.id), all_trials(service, self.id)
            assert study.counts.spent == self.budget
            assert study.state == ("completed" if study.counts.completed else "failed")
            assert {number: trials[number].value for number in self.acknowledged} == self.acknowledged

    quick = {"max_examples": 10, "stateful_step_count": 35, "derandomize": True, "deadline": None}
    run_machine(Lifecycle, settings=settings(**quick, suppress_health_check=list(HealthCheck)))


def drain(service):
    while lease := service.desk.claim(new_claim()).lease:
        service.desk.report(report_of(lease))


def change_rules(service, study_id, **stop):
    return service.control(study_id, partial(control.change, wanted=StudyChange(stop=stop)))


def grid(size):
    return {"x": {"type": "int", "low": 1, "high": size}}


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"target": 9}, {"trials": 5}),
        ({"patience": 2, "tolerance": 9}, {"trials": 5}),
        ({"trials": 2}, {"seconds": 999, "patience": 3, "tolerance": 9}),
    ],
)
def test_an_extended_study_goes_on_whatever_ended_it(open_service, first, then):
    service = open_service()
    study_id = submit(service, formula(stop=first))
    drain(service)
    before = service.studies.get(study_id).counts.completed
    assert change_rules(service, study_id, **then).state == "running"
    drain(service)
    assert service.studies.get(study_id).counts.completed > before


def test_extending_a_reproducible_study_past_its_space_ends_it(open_service):
    service = open_service()
    study_id = submit(service, formula(trials=3, space=grid(3), reproducible=True))
    drain(service)
    assert change_rules(service, study_id, trials=10).stop_reason == "exhausted"


def test_cancelled_points_come_again_after_a_restart_or_on_another_server(open_service):
    service, other = open_service(), open_service()
    study_id = submit(service, formula(space=grid(4)))
    service.desk.claim(new_claim())
    other.desk.claim(new_claim())
    service.control(study_id, control.cancel)
    change_rules(open_service(), study_id, trials=20)
    drain(other)
    assert service.studies.get(study_id).counts.completed == 4


def test_two_servers_never_propose_the_same_point(open_service):
    servers = [open_service(), open_service()]
    submit(servers[0], formula(trials=30, space=grid(12)))
    leases = [servers[turn // 2 % 2].desk.claim(new_claim()).lease for turn in range(14)]
    assert sorted(lease.trials[0][1]["x"] for lease in leases if lease) == list(range(1, 13))


def test_a_step_that_another_server_overtakes_is_repeated_without_a_trace(open_service):
    service, rival = open_service(), open_service()
    study_id = submit(service, formula(trials=30, space=grid(6)))
    interruptions = [lambda: rival.control(study_id, control.resume)]

    def grant(study):
        offers.grant(study, "a" * 8, None, 30)
        while interruptions:
            interruptions.pop()()

    service.keeper.apply(study_id, grant)
    drain(service)
    assert sorted(trial.params["x"] for trial in all_trials(service, study_id)) == list(range(1, 7))


def test_taking_over_at_the_time_limit_ends_the_study(open_service):
    service = open_service()
    study_id = submit(service, formula(stop={"seconds": 100}))
    for _ in range(2):
        service.desk.claim(new_claim())

    def resume_late(study):
        study.ledger.elapsed = 101
        control.take_over(study)

    assert service.control(study_id, resume_late).stop_reason == "seconds"


def test_a_damaged_study_holds_up_no_other(open_service):
    service = open_service()
    damaged, sound = submit(service, formula()), submit(service, formula())
    with service.database.transaction() as connection:
        connection.execute(swarms.update().where(swarms.c.study_id == damaged).values(state=b"damaged"))
    assert [service.desk.claim(new_claim()).lease.study.id for _ in range(3)] == [sound] * 3


def test_a_start_point_runs_though_the_warm_start_knows_it(open_service):
    service = open_service()
    first = submit(service, formula(space=grid(3)))
    drain(service)
    second = submit(service, formula(space=grid(3), warm_start={"study": first}, start=[{"x": 1}]))
    drain(service)
    assert [trial.params for trial in all_trials(service, second)] == [{"x": 1}]


def test_a_result_that_a_reproducible_study_cannot_count_is_still_kept(open_service):
    service = open_service()
    study_id = submit(service, formula(stop={"target": 9}, reproducible=True))
    first, second = (report_of(service.desk.claim(new_claim()).lease) for _ in range(2))
    for report in (second, first):
        service.desk.report(report)
    kept = all_trials(service, study_id)[1]
    assert (kept.state, kept.value) == ("cancelled", second.results[0].value)
    assert service.studies.best(study_id).trial == 0


@pytest.mark.parametrize("fault", [ZeroDivisionError(), InputError("an index is out of range")])
def test_a_result_is_kept_when_the_next_proposal_fails(open_service, monkeypatch, fault):
    service = open_service()
    study_id = submit(service, formula())
    lease = service.desk.claim(new_claim()).lease
    monkeypatch.setattr("psoengine.swarm.Swarm.ask_many", Mock(side_effect=fault))
    assert service.desk.report(report_of(lease, next=new_claim())).lease is None
    study = service.studies.get(study_id)
    assert (study.counts.completed, study.state) == (1, "paused")
