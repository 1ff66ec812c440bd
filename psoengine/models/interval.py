"""How far a test score may lie from the score on all rows of its kind."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri, stdtrit

from psoengine.models.arrays import Array
from psoengine.models.scoring import Scorer

LEVEL = 0.95
_MOST_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_ROWS = 400, 100, 10_000_000


def interval(
    scorer: Scorer, y: Array, response: Array, blocks: Array, seed: int
) -> tuple[float, float] | tuple[None, None]:
    """A percentile bootstrap that draws the rows of a block together, widened where blocks are few."""
    blocks = np.unique(blocks, return_inverse=True)[1]
    sizes, score = np.bincount(blocks), scorer.if_defined(y, response)
    if score is None or len(sizes) < 2:
        return None, None
    scores = _resampled(scorer, y, response, blocks, np.random.default_rng(seed))
    if not scores:
        return None, None
    tail = (1 - LEVEL) / 2
    low, high = np.quantile(scores, [tail, 1 - tail])
    # A bootstrap takes the spread of its blocks for the truth. Student's t allows for its being a guess.
    count = max(sizes.sum() ** 2 / np.square(sizes).sum(), 2)
    stretch = stdtrit(count - 1, tail) / ndtri(tail) * math.sqrt(count / (count - 1))
    above = stretch * max(high - score, 0)
    # Bad blocks are rarer and farther out than good ones, so a sample tends to lack them.
    below = max(stretch * (score - low), above)
    least, most = scorer.limits
    if score < most < math.inf:  # what a score lacks of perfection varies by a factor
        factor = (most - score) / max(most - high, (most - score) / 2)
        below = max(below, (most - score) * (factor ** min(stretch, 4) - 1))
    return float(max(score - below, least)), float(min(score + above, most))


def _resampled(
    scorer: Scorer, y: Array, response: Array, blocks: Array, generator: np.random.Generator
) -> list[float]:
    count, positions, scores = int(blocks.max()) + 1, np.arange(len(y)), []
    surprises = _surprises(scorer, y, response, blocks, generator) if scorer.classes else None
    for _ in range(min(max(_RESAMPLED_ROWS // len(y), _FEWEST_RESAMPLES), _MOST_RESAMPLES)):
        draws = np.bincount(generator.integers(count, size=count), minlength=count)
        drawn = np.repeat(positions, draws[blocks])
        labels, answers = y[drawn], response[drawn]
        if surprises:
            labels, answers = map(np.concatenate, zip((labels, answers), next(surprises), strict=True))
        if (score := scorer.if_defined(labels, answers)) is not None:
            scores.append(score)
    return scores


def _surprises(
    scorer: Scorer, y: Array, response: Array, blocks: Array, generator: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Rows of the rarest class to add to a resample: about a miss and a hit, as in Wilson's interval.

    Without them, no resample of a few faultless rows would have a fault, nor one of a few misses a hit.
    """
    counts = np.bincount(y, minlength=scorer.classes)
    rare = int(np.where(counts, counts, len(y) + 1).argmin())
    if scorer.methods == ("predict",):
        commonest = np.where(np.arange(scorer.classes) == rare, -1, counts).argmax()
        wrong, right = np.array([commonest]), np.array([rare])
    else:
        leaning = response[:, rare] if response.ndim == 2 else response * (2 * rare - 1)
        wrong, right = response[(y != rare) | (leaning == leaning.min())], response[[leaning.argmax()]]
    # The rows of a block tend to be missed together.
    together = round(math.sqrt(counts[rare] / len(np.unique(blocks[y == rare]))))
    while True:
        misses, hits = generator.poisson([1 if scorer.methods == ("predict",) else 0.5, 0.5]) * together
        yield (
            np.full(misses + hits, rare),
            np.concatenate([generator.choice(wrong, misses), right.repeat(hits, axis=0)]),
        )
