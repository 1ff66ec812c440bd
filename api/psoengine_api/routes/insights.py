"""A study's trials, summed up for charts."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from psoengine_api.insights.documents import Convergence, Failures, Importance, Sample, Timeline
from psoengine_api.insights.history import MOST_AXES, History
from psoengine_api.insights.weighing import Weigher
from psoengine_api.routes.common import ServiceNeeded, StudyId
from psoengine_api.store.insights import InsightRows

router = APIRouter(prefix="/studies/{study_id}", tags=["insights"])


def _history(study_id: StudyId, service: ServiceNeeded) -> History:
    return History(InsightRows(service.database), service.studies.get(study_id))


HistoryNeeded = Annotated[History, Depends(_history)]
Objective = Annotated[str | None, Query(description="One of several objectives; by default the first")]
AxisNames = Annotated[
    list[str] | None,
    Query(max_length=MOST_AXES, description="Parameters to include, or their elements, such as `x[2]`"),
]


@router.get("/convergence")
def convergence(history: HistoryNeeded, objective: Objective = None) -> Convergence:
    """The trials that improved on the best, or entered the Pareto front. Past 500 they are thinned."""
    return history.convergence(objective)


@router.get("/sample")
def sample(
    history: HistoryNeeded,
    axis: AxisNames = None,
    axes: Annotated[
        int, Query(ge=0, le=MOST_AXES, description="Without `axis`, how many to include")
    ] = MOST_AXES,
) -> Sample:
    """Up to 1,000 trials from all over the study, with the 20 leading ones and the best."""
    return history.sample(axis or history.axis_names[:axes])


@router.get("/replay")
def replay(history: HistoryNeeded, axis: AxisNames = None) -> Sample:
    """The particles' moves: every trial up to 4,000; beyond, 10 runs of 400 and the trials that improved."""
    return history.replay(axis or history.axis_names[:2])


@router.get("/importance")
def importance(history: HistoryNeeded, request: Request, objective: Objective = None) -> Importance:
    """Each parameter's share in the objective's variation over the space, judged from up to 1,000 trials."""
    weigher: Weigher = request.app.state.weigher
    return weigher.importance(history, objective)


@router.get("/failures")
def failures(history: HistoryNeeded) -> Failures:
    """The latest 2,000 failures, grouped by their message with its numbers left out."""
    return history.failures()


@router.get("/timeline")
def timeline(history: HistoryNeeded) -> Timeline:
    """Which worker ran the latest trials, and when."""
    return history.timeline()
