"""Parameter importance for stored studies."""

import threading

from psoengine.importance import parameter_importance
from psoengine_api.insights.documents import Importance, Share
from psoengine_api.insights.history import History

_REMEMBERED = 64


class Weigher:
    """Fits one model at a time, so that open dashboards cannot crowd out workers, and keeps its answers."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._answers: dict[tuple[str, str, int], Importance] = {}

    def importance(self, history: History, objective: str | None = None) -> Importance:
        objective = history.objective(objective)
        key = (history.study.id, objective, history.study.counts.spent)
        with self._turn:
            answer = self._answers.pop(key) if key in self._answers else _weigh(history, objective)
            self._answers[key] = answer
            if len(self._answers) > _REMEMBERED:
                del self._answers[next(iter(self._answers))]
            return answer


def _weigh(history: History, objective: str) -> Importance:
    results = history.results(objective)
    found = parameter_importance(
        history.study.definition["space"],
        [params for params, _ in results],
        [score for _, score in results],
        history.directions[objective],
    )
    shares = [Share(name=name, share=share) for name, share in found.shares.items()]
    return Importance(
        objective=objective,
        shares=shares,
        trials=found.trials,
        explained=found.explained,
        message=found.message,
    )
