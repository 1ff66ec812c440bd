"""Shares the trials among teams that search in different ways and have one gbest."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from psoengine.swarm.large.cloud import Cloud
from psoengine.swarm.large.columns import Columns
from psoengine.swarm.large.descent import Descent
from psoengine.swarm.large.flock import Flock
from psoengine.swarm.large.herd import Herd
from psoengine.swarm.large.probes import Probes
from psoengine.swarm.large.team import NOTE_WIDTH, TAG, Point, Results, Team
from psoengine.swarm.large.walkers import Walkers
from psoengine.swarm.strategy import Moves, Particles, Problem, Scores, Strategy

_FIRST_LIFE = 2_500  # trials for each dimension
_APPETITE = 200
_MOST_UNREAD = 1_000
_HUGE = 1e100  # values beyond it are squeezed, in order, so that their differences stay finite
_TAGS_A_LIFE = 8
_GIVEN = 0  # in place of a team's number: a start point, or a result from elsewhere


@dataclass
class _Post:
    """A share of the trials, held by one team after another."""

    team: Team
    share: float
    life: int = 0
    clock: float = 0.0
    """What its rounds have cost, over its share. The post that is furthest behind plans next."""
    flying: int = 0
    unread: list[Results] = field(default_factory=list)
    unread_count: int = 0

    @property
    def waiting(self) -> bool:
        return self.team.patient and self.flying > 0

    def deliver(self) -> None:
        if self.unread and not self.waiting:
            self.team.learn(Results.join(self.unread))
            self.unread, self.unread_count = [], 0


def _shares(columns: Columns) -> dict[type[Team], float]:
    """The first team is the one whose particles are shown."""
    if not len(columns.numeric):
        return {Walkers: 1.0}
    shares: dict[type[Team], float] = {Flock: 0.35, Probes: 0.15}
    if len(columns.discrete):
        shares[Walkers] = 0.5 * min(max(1 / columns.numeric_share - 1, 0.3), 4)
    else:
        shares[Cloud] = 0.45
    if len(columns.continuous):
        shares[Descent] = 0.1
    return {team: share / sum(shares.values()) for team, share in shares.items()}


class LargeSwarm(Strategy):
    """Moves are planned, and results learned from, a round at a time, however they are asked and told."""

    note_width = NOTE_WIDTH

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._columns = Columns(problem.space)
        self._gbest = Point(problem)
        self._posts = [
            _Post(self._recruit(kind, share, self._span(0)), share)
            for kind, share in _shares(self._columns).items()
        ]
        self._planned = self._nothing = self.unowned(np.empty((0, problem.space.dimensions)))

    def _recruit(self, kind: type[Team], share: float, span: int) -> Team:
        return kind(self.problem, self._columns, self._gbest, share, span)

    def _span(self, life: int) -> int:
        """Lives double in length, so that a study that is stopped long before its budget has lost little."""
        left = max(self.problem.budget - self.problem.spent, 1)
        usual: int = _FIRST_LIFE * self.problem.space.dimensions * 2 ** min(life, 30)
        return usual if left > 4 * usual else left

    @property
    def _herd(self) -> Herd:
        herd = self._posts[0].team
        assert isinstance(herd, Herd)
        return herd

    @property
    def appetite(self) -> int:
        return _APPETITE

    def propose(self, count: int) -> Moves:
        planned = self._planned if len(self._planned.positions) else self._plan()
        if count >= len(planned.positions):
            self._planned = self._nothing
            return planned
        self._planned = planned.take(slice(count, None))
        return planned.take(slice(count))

    def _plan(self) -> Moves:
        for number, post in sorted(enumerate(self._posts, 1), key=lambda each: each[1].clock):
            if post.waiting:
                continue
            post.deliver()
            if post.team.settled or post.team.progress >= 1:
                self._renew(post)
            if isinstance(post.team, Descent):
                post.team.seek_start(self._herd)
            if (moves := post.team.plan()) is not None:
                moves.notes[:, TAG] = post.life * _TAGS_A_LIFE + number
                post.clock += post.team.cost(moves) / post.share
                post.flying += len(moves.positions)
                return moves
        raise AssertionError("a herd always has a round")

    def _renew(self, post: _Post) -> None:
        post.life, post.flying = post.life + 1, 0
        post.team = self._recruit(type(post.team), post.share, self._span(post.life))
        self.restarts += post is self._posts[0]

    def observe(self, moves: Moves, scores: Scores) -> None:
        values = np.where(scores.pruned, np.inf, scores.objectives[:, 0])
        if max(-values.item(values.argmin()), values.item(values.argmax())) > _HUGE:
            huge = np.abs(values) > _HUGE
            values[huge] = np.copysign(_HUGE * (1 + np.log(np.abs(values[huge]) / _HUGE)), values[huge])
        results = Results(*moves, values, scores.residuals)
        self._gbest.offer(results)
        self._sort(results)

    def withdraw(self, moves: Moves) -> None:
        count = len(moves.positions)
        self._sort(Results(*moves, np.full(count, np.inf), np.zeros((count, len(self.problem.returned)))))

    def _sort(self, results: Results) -> None:
        tags = results.notes[:, TAG]
        if len(tags) == 1 or tags[tags.argmin()] == tags[tags.argmax()]:
            self._file(results)
        else:
            for tag in np.unique(tags):
                self._file(results.take(tags == tag))

    def _file(self, results: Results) -> None:
        """Keep the results of one team's life until that team next plans."""
        life, number = divmod(int(results.notes[0, TAG]), _TAGS_A_LIFE)
        if number == _GIVEN:
            for row in range(len(results.values)):
                given = results.take(slice(row, row + 1))
                self._herd.welcome(given.positions, given.values, given.residuals)
            return
        post = self._posts[number - 1]
        if life == post.life:
            post.flying -= len(results.values)
            post.unread.append(results)
            post.unread_count += len(results.values)
            if post.unread_count > _MOST_UNREAD:
                post.deliver()

    def particles(self) -> Particles:
        unread = self._posts[0].unread
        return self._herd.view(Results.join(unread) if unread else None)

    def state(self) -> dict[str, Any]:
        posts = [
            {
                "counts": [post.life, post.clock, post.flying, post.unread_count],
                "unread": [Results.join(post.unread)] if post.unread else [],
                "team": post.team.state(),
            }
            for post in self._posts
        ]
        return {"gbest": self._gbest.state(), "planned": self._planned, "posts": posts}

    def load(self, state: dict[str, Any]) -> None:
        self._gbest.load(state["gbest"])
        self._planned = Moves(*state["planned"])
        for post, saved in zip(self._posts, state["posts"], strict=True):
            post.life, post.clock, post.flying, post.unread_count = saved["counts"]
            post.unread = [Results(*part) for part in saved["unread"]]
            post.team = self._recruit(type(post.team), post.share, saved["team"]["span"])
            post.team.load(saved["team"])
