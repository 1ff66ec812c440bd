"""Where a trial may be: inside the constraints known beforehand, and not where another has been."""

from functools import cached_property
from typing import Any

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats, Mask
from psoengine.space.constraints import Constraints
from psoengine.space.space import fingerprints
from psoengine.swarm.mutation import Mutator
from psoengine.swarm.projection import Projector

_ANCHORS = 16
_MOST_LISTED_POINTS = 300_000
_MOST_CELLS = 4_000_000  # the largest array of candidates, in numbers
_QUICK_ROUNDS = 6
_PATIENT_ROUNDS = 200


class Region:
    """Moves proposals that may not be tried to nearby points that may."""

    def __init__(self, space: Space, known: Constraints, rng: np.random.Generator) -> None:
        self.space = space
        self.known = known
        self.checks_repeats = True
        self.tried: set[int] = set()
        self.project = Projector(space, known)
        self._rng = rng
        self._mutate = Mutator(space, rng)
        self._anchors = np.empty((0, space.dimensions))  # recent feasible positions
        self._nearest_miss = np.full(space.dimensions, 0.5)

    def violation(self, codes: Floats) -> Floats:
        return self.known.violation(self.known.residuals(codes))

    def fresh(self, codes: Floats) -> Mask:
        if not self.checks_repeats:
            return np.ones(len(codes), dtype=bool)
        return ~np.fromiter(map(self.tried.__contains__, fingerprints(codes)), bool, len(codes))

    def allows(self, codes: Floats) -> Mask:
        return self.fresh(codes) & (self.violation(codes) == 0) if self.known else self.fresh(codes)

    def mark(self, codes: Floats) -> None:
        if self.checks_repeats:
            self.tried.update(fingerprints(codes))

    def release(self, codes: Floats) -> None:
        self.tried.difference_update(fingerprints(codes))

    def claim(self, codes: Floats) -> Mask:
        """Mark as tried the points that may be, and say which those are. Of twins, the first wins."""
        granted: Mask = self.violation(codes) == 0
        if self.checks_repeats:
            for row, key in enumerate(fingerprints(codes)):
                if key in self.tried:
                    granted[row] = False
                elif granted[row]:
                    self.tried.add(key)
        return granted

    def admit(self, positions: Floats) -> tuple[Floats, Floats, Mask]:
        """Claim a point at or near each position: the positions, their codes, and where one was found."""
        if not self.known and not self.checks_repeats:
            return positions, self.space.codes(positions), np.ones(len(positions), dtype=bool)
        positions = self.project(positions)
        codes = self.space.codes(positions)
        found = self.claim(codes)
        if not found.all():
            positions = positions.copy()
            self._search(positions, codes, found, range(_QUICK_ROUNDS))
            if not found.all() and self._listed is not None:
                self._pick_listed(positions, codes, found, *self._listed)
            else:
                self._search(positions, codes, found, range(_QUICK_ROUNDS, _PATIENT_ROUNDS))
        if self.known:
            self._anchors = np.vstack([self._anchors, positions[found][-_ANCHORS:]])[-_ANCHORS:]
        return positions, codes, found

    def _search(self, positions: Floats, codes: Floats, found: Mask, rounds: range) -> None:
        """A local search for each point not yet found, which descends the violation and looks ever wider."""
        dimensions = self.space.dimensions
        # Projection takes an evaluation for each coordinate, and only equalities cannot do without it.
        projecting = self.known.equalities.any() and self.project.handles > 0
        cells = dimensions * (self.project.handles if projecting else 1)
        for attempt in rounds:
            rows = np.flatnonzero(~found)
            if not len(rows):
                return
            if attempt >= 2 * _QUICK_ROUNDS:
                rows = rows[:8]  # the search is hard, so do not repeat it for a whole batch
            width = max(2, min(4 << min(attempt, 5), _MOST_CELLS // 16 // (len(rows) * cells)))
            options = self._neighbours(np.repeat(positions[rows], width, axis=0), attempt)
            options[::width] = positions[rows]
            if projecting:
                options = self.project(options)
            option_codes = self.space.codes(options)
            violation = self.violation(option_codes).reshape(-1, width)
            usable = (violation == 0) & self.fresh(option_codes).reshape(-1, width)
            distance = np.square(options.reshape(-1, width, dimensions) - positions[rows, None]).sum(axis=2)
            # With nothing usable, take the last of the least violation, and so wander over plateaus.
            fallback = width - 1 - violation[:, ::-1].argmin(axis=1)
            nearest = np.where(usable, distance, np.inf).argmin(axis=1)
            picks = np.where(usable.any(axis=1), nearest, fallback) + width * np.arange(len(rows))
            positions[rows], codes[rows] = options[picks], option_codes[picks]
            found[rows] = self.claim(codes[rows])
            self._nearest_miss = positions[rows[violation.min(axis=1).argmin()]].copy()

    def _neighbours(self, origins: Floats, attempt: int) -> Floats:
        rng, count = self._rng, len(origins)
        deviation = 10 ** rng.uniform(-3, min(attempt / 2 - 2, 0), (count, 1))
        options = self._mutate(origins, deviation, 1 + min(attempt, 4) * rng.random((count, 1)))
        kind = rng.random(count)
        if len(self._anchors):
            # Part of the way to a feasible point: along the line, or by copying some coordinates.
            rows = np.flatnonzero(kind < 0.4)
            share = rng.random((len(rows), 1)) ** (1 / (1 + attempt))
            copied = rng.random(origins[rows].shape) < share
            pull = np.where((kind[rows, None] < 0.2) | self.space.unordered, copied, share)
            anchors = self._anchors[rng.integers(len(self._anchors), size=len(rows))]
            options[rows] += pull * (anchors - options[rows])
        if attempt >= 3:
            options[kind > 0.8] = self.space.random_positions(int((kind > 0.8).sum()), rng)
        return options

    @cached_property
    def _listed(self) -> tuple[Floats, list[int]] | None:
        """The codes and fingerprints of all feasible points, if the space is small enough to list."""
        codes = self.space.every_code(min(_MOST_LISTED_POINTS, _MOST_CELLS // self.space.dimensions))
        if codes is None:
            return None
        codes = codes[self.violation(codes) == 0]
        return codes, fingerprints(codes)

    def _pick_listed(
        self, positions: Floats, codes: Floats, found: Mask, listed: Floats, keys: list[int]
    ) -> None:
        left = np.flatnonzero([key not in self.tried for key in keys])
        rows = np.flatnonzero(~found)[: len(left)]
        codes[rows] = listed[self._rng.choice(left, len(rows), replace=False)]
        positions[rows] = self.space.positions(codes[rows])
        found[rows] = self.claim(codes[rows])

    def explain_failure(self) -> tuple[str, str]:
        """The stop reason and a sentence, once `admit` has found nothing."""
        listed = self._listed
        if not self.known or len(self._anchors) or (listed is not None and len(listed[0])):
            which = "feasible point" if self.known else "point"
            if listed is None:
                return "exhausted", f"The space is used up: no untried {which} could be found."
            return "exhausted", f"The space is used up: every {which} has been tried ({len(listed[0]):,})."
        excess = self.known.excess(self.known.residuals(self.space.codes(self._nearest_miss[None])))[0]
        broken = dict.fromkeys(text for text, by in zip(self.known.texts, excess, strict=True) if by)
        company = " together with the other constraints" if len(broken) < len(set(self.known.texts)) else ""
        return "infeasible", f"No point was found that satisfies {' and '.join(map(repr, broken))}{company}."

    def state(self) -> dict[str, Any]:
        return {"checks_repeats": self.checks_repeats, "anchors": self._anchors}

    def load(self, state: dict[str, Any]) -> None:
        self.checks_repeats, self._anchors = state["checks_repeats"], state["anchors"]
