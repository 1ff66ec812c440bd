"""Quasi-Newton descent over the continuous parameters, from gbest and from other good points.

Rounds alternate: finite differences around the point, then steps of several lengths along the direction that
they give. With constraints this is sequential quadratic programming, with Powell's damped BFGS update.
"""

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.large.herd import Herd
from psoengine.swarm.large.quadratic import limited_step
from psoengine.swarm.large.team import FIRST, MOST_CELLS, Results, Team, moves_to
from psoengine.swarm.strategy import Moves

_MOST_AXES = 100  # beyond that, each descent takes a random subset
_LENGTHS = np.array([1, 3.5, 1.7, 0.6, 0.3, 0.08, 0.01])
_WIDEST_PROBE, _NARROWEST_PROBE = 1e-8, 1e-14
_FIRST_STEP = 0.02
_MARGIN = 1e-11  # how far inside an inequality to aim, in the unit cube
_ROUND_COST = 25  # planning a round takes about as long as this many cheap trials
# A descent is worth most when it runs to its end at once, so it does not take turns. It may start while all
# descents have cost less than these shares of the trials so far, and go on within a share of the whole span.
_FROM_PBEST, _FROM_GBEST, _GOING_ON = 0.03, 0.1, 0.4
_LAST_POLISH = 40  # iterations kept for the end, whatever has been spent
_IDLE, _SLOPES, _LINE = range(3)


class Descent(Team):
    patient = True

    def prepare(self) -> None:
        problem = self._problem
        self._equalities = np.concatenate([problem.returned.equalities, problem.region.known.equalities])
        self._most_axes = min(_MOST_AXES, 4 * MOST_CELLS // problem.space.dimensions)
        self._round_cost = min(_ROUND_COST, self.span // 2000)  # a short search is quick anyway
        self.stage, self.gbest_seen, self.spent = _IDLE, 0, 0
        self.bottom = np.full(problem.space.dimensions, -1.0)
        """The last gbest that a descent found. A start close to it needs only short steps."""

    def seek_start(self, herd: Herd) -> None:
        """If idle and within its share, start from a gbest that it has not seen, or else from a pbest."""
        if self.stage != _IDLE:
            return
        gbest, age = self._gbest, self._problem.spent - self.born
        iteration = min(len(self._columns.continuous), self._most_axes) + self._round_cost
        ending = self.span - age < min(_LAST_POLISH * iteration, self.span / 20)
        if gbest.changes > self.gbest_seen and (self.spent <= _FROM_GBEST * age or ending):
            self.gbest_seen = gbest.changes
            self.begin(gbest.position[0], float(gbest.value[0]), gbest.residuals[0])
        elif self.spent < _FROM_PBEST * age and len(rows := np.flatnonzero(np.isfinite(herd.values))):
            row = self._rng.choice(rows)
            self.begin(herd.pbests[row], float(herd.values[row]), herd.residuals[row])

    def begin(self, position: Floats, value: float, residuals: Floats) -> None:
        """Start from a point that has a result."""
        self.axes = self._columns.continuous
        if len(self.axes) > self._most_axes:
            self.axes = np.sort(self._rng.choice(self.axes, self._most_axes, replace=False))
        self.position, self.value = position.copy(), value
        self.residuals = self._with_known(position[None], residuals[None])[0]
        self.prices = np.zeros(len(self.residuals))
        self.first_step = min(max(10 * float(np.linalg.norm(position - self.bottom)), 1e-9), _FIRST_STEP)
        self.probe, self.iterations, self.strikes = _WIDEST_PROBE, 0, 0
        self.stage = _SLOPES
        self.spent_before = self.spent

    def cost(self, moves: Moves) -> float:
        return 0.0

    def plan(self) -> Moves | None:
        if self.stage == _IDLE:
            return None
        here = self.position[self.axes]
        count = len(here) if self.stage == _SLOPES else len(_LENGTHS)
        positions, rows = self.position[None].repeat(count, axis=0), np.arange(count)
        if self.stage == _SLOPES:
            positions[rows, self.axes] += np.where(here < 0.5, self.probe, -self.probe)
        else:
            positions[:, self.axes] = (here + _LENGTHS[:, None] * self.direction).clip(0, 1)
        self.spent += max(count, self._round_cost)
        return moves_to(positions, None, rows)

    def learn(self, results: Results) -> None:
        residuals = self._with_known(results.positions, results.residuals)
        with np.errstate(all="ignore"):  # wild values end the descent, by the checks for what is finite
            if self.stage == _SLOPES:
                going = self._measure(results, residuals) and self._aim()
                self.stage = _LINE if going else _IDLE
            else:
                self.stage = self._advance(results, residuals)
        if (results.values == self._gbest.value[0]).any():
            self.gbest_seen = self._gbest.changes  # its own find needs no second descent
            self.bottom = self._gbest.position[0]
        if self.spent - self.spent_before > _GOING_ON * self.span:
            self.stage = _IDLE

    def _with_known(self, positions: Floats, residuals: Floats) -> Floats:
        known = self._problem.region.known
        if not known:
            return residuals
        return np.hstack([residuals, known.residuals(self._problem.space.codes(positions))])

    def _measure(self, results: Results, residuals: Floats) -> bool:
        """Find the slopes of the objective and of each constraint, and learn curvature from their change."""
        rises = np.column_stack([results.values - self.value, residuals - self.residuals])
        if not np.isfinite(rises).all():
            return False
        runs = (results.positions - self.position)[:, self.axes]
        probed = results.notes[:, FIRST].astype(np.intp)
        own = runs[np.arange(len(runs)), probed]
        if own.all() and np.count_nonzero(runs) == len(runs):
            slopes = np.empty_like(rises)
            slopes[probed] = rises / own[:, None]
        else:  # a known constraint or a repair moved some probes
            slopes = np.linalg.lstsq(runs, rises, rcond=1e-3)[0]
        if self.iterations:
            change = slopes - self.slopes
            self._learn_curvature(change[:, 0] + change[:, 1:] @ self.multipliers)
        else:
            steepness = float(np.linalg.norm(slopes[:, 0])) or 1.0
            self.inverse_hessian: Floats = np.eye(len(self.axes)) * (self.first_step / steepness)
        self.slopes: Floats = slopes
        return True

    def _learn_curvature(self, change: Floats) -> None:
        step, inverse = self.step, self.inverse_hessian
        if self.iterations == 1 and step @ change > 0:
            inverse = inverse * (step @ change / (change @ inverse @ change))
        expected = inverse @ change
        bend, expected_bend = step @ change, change @ expected
        if bend <= 1e-10 * expected_bend:
            self.inverse_hessian = 2 * inverse  # the ground is flat or concave, so stride out
            return
        cross = step[:, None] * ((0.5 + 0.5 * expected_bend / bend) * step - expected) / bend
        self.inverse_hessian = inverse + cross + cross.T

    def _aim(self) -> bool:
        here, gradient = self.position[self.axes], self.slopes[:, 0].copy()
        self.direction: Floats = -self.inverse_hessian @ gradient
        self.multipliers: Floats = np.zeros(len(self.residuals))
        target = here + self.direction
        if len(self.residuals) or target.min() < 0 or target.max() > 1:
            return self._aim_within_limits(here, gradient)
        return bool(np.isfinite(target).all() and self.direction.any())

    def _aim_within_limits(self, here: Floats, gradient: Floats) -> bool:
        equalities, slopes, walls = self._equalities, self.slopes[:, 1:].T, np.eye(len(here))
        normals = np.vstack([slopes, -slopes[equalities], walls, -walls])
        width = 0.99 * self._problem.returned.tolerance
        aims = np.where(equalities, width, -_MARGIN * np.linalg.norm(slopes, axis=1))
        room = np.concatenate([aims - self.residuals, width + self.residuals[equalities], 1 - here, here])
        # Far from feasibility the linear limits may clash. Then go only part of the way.
        for share in (1, 0.3, 0.03):
            found = limited_step(self.inverse_hessian, gradient, normals, np.maximum(room, share * room))
            if found is not None:
                self.direction, multipliers = found
                self.multipliers = multipliers[: len(slopes)].copy()
                self.multipliers[equalities] -= multipliers[len(slopes) : len(slopes) + equalities.sum()]
                needed = 1.5 * np.abs(self.multipliers)
                self.prices = np.maximum(needed, (self.prices + needed) / 2)
                return bool(np.isfinite(self.direction).all() and self.direction.any())
        return False

    def _merit(self, values: Floats | float, residuals: Floats) -> Floats:
        tolerance = self._problem.returned.tolerance
        excess = np.where(self._equalities, np.abs(residuals) - tolerance, residuals)
        return np.asarray(values + np.maximum(excess, 0) @ self.prices)

    def _retry(self) -> int:
        """No length helped. Try shorter steps, then finer differences if rounding leaves room for them."""
        self.strikes += 1
        if self.strikes % 2:
            self.direction = self.direction * (_LENGTHS[-1] / 10)
            return _LINE
        self.first_step = min(100 * float(np.linalg.norm(self.direction)), _FIRST_STEP)
        coarse, self.probe = self.probe, self._allowed_probe(self.probe / 1000)
        self.iterations = 0
        return _SLOPES if self.strikes <= 4 and self.probe < coarse / 10 else _IDLE

    def _allowed_probe(self, wanted: float) -> float:
        """The objective must change by much more than its rounding."""
        rounding = 1e-12 * abs(self.value) / (float(np.abs(self.slopes[:, 0]).max()) or 1.0)
        return min(max(wanted, rounding, _NARROWEST_PROBE), _WIDEST_PROBE)

    def _advance(self, results: Results, residuals: Floats) -> int:
        """Move to the best point on the line, and give the next stage."""
        merits, merit = results.values, self.value
        if len(self.residuals):
            merits, merit = self._merit(merits, residuals), float(self._merit(merit, self.residuals))
        row = int(merits.argmin())
        gain = merit - merits[row]
        if not gain > 1e-15 * abs(merit):
            return self._retry()
        self.step: Floats = (results.positions[row] - self.position)[self.axes]
        self.position, self.value = results.positions[row].copy(), float(results.values[row])
        self.residuals = residuals[row].copy()
        self.probe = self._allowed_probe(1e-3 * float(np.abs(self.step).max()))
        self.iterations += 1
        gbest = self._gbest
        lag = merits[row] - gbest.value[0] if self._problem.returned.violation(gbest.residuals)[0] == 0 else 0
        # Give up on a point that would take too long to catch up with gbest.
        self.strikes = self.strikes + 1 if 100 * gain < lag or gain < 1e-12 * abs(merit) else 0
        subset_done = len(self.axes) < len(self._columns.continuous) and self.iterations >= 8
        return _IDLE if self.strikes >= 3 or subset_done else _SLOPES
