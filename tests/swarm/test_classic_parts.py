"""Each part of the classic swarm against its equation."""

import numpy as np
import pytest

from psoengine.spec.classic import ClassicSettings
from psoengine.swarm.classic import motion, placement, topology, velocity
from psoengine.swarm.classic.velocity import DRAW_RANGE, Coefficients


def test_the_velocity_update():
    speeds, here = np.array([[0.1, -0.2]]), np.array([[0.5, 0.5]])
    pbests, guides = np.array([[0.7, 0.1]]), np.array([[0.2, 0.9]])
    draws = DRAW_RANGE * np.array([[[0.5, 0.25]], [[0.125, 0.75]]])
    velocity.update(speeds, here, pbests, guides, Coefficients(0.7, 2.0, 1.0), draws)
    assert speeds[0] == pytest.approx(
        [0.07 + 2 * 0.5 * 0.2 - 0.125 * 0.3, -0.14 - 2 * 0.25 * 0.4 + 0.75 * 0.4]
    )


def test_random_factors_are_uniform_and_independent():
    draws = velocity.draw(np.random.default_rng(0), 1001, 7) / DRAW_RANGE
    assert draws.shape == (2, 1001, 7)
    assert np.histogram(draws, 5, (0, 1))[0] / draws.size == pytest.approx([0.2] * 5, abs=0.01)
    assert np.corrcoef(np.hstack(draws).T) == pytest.approx(np.eye(14), abs=0.12)


def test_fixed_and_falling_inertia():
    assert velocity.fixed(ClassicSettings()) == (0.729, 1.494, 1.494)
    assert velocity.fixed(ClassicSettings(inertia=0, c1=0, c2=2)) == (0, 0, 2)
    falling = ClassicSettings(velocity="falling_inertia")
    assert [velocity.falling(falling, t).inertia for t in (0, 0.5, 1)] == pytest.approx([0.9, 0.65, 0.4])


def test_constriction_gives_the_published_factor():
    usual = velocity.constricted(ClassicSettings(velocity="constriction"))
    assert usual == pytest.approx((0.729844, 1.496180, 1.496180), abs=1e-6)
    assert velocity.constricted(ClassicSettings(velocity="constriction", c1=3, c2=1.5)) == (0.5, 1.5, 0.75)


@pytest.mark.parametrize(
    ("progress", "diversity", "expected"),
    [
        (0, 1, (0.65, 2, 1)),
        (0.5, 0.01, (0.65, 2, 1)),
        (0.5, 0, (0.9, 3, 0.5)),
        (0.5, 0.03, (0.525, 1.5, 1.25)),
    ],
)
def test_adaptive_coefficients(progress, diversity, expected):
    settings = ClassicSettings(velocity="adaptive", c1=2, c2=1)
    assert velocity.adaptive(settings, progress, diversity) == pytest.approx(expected)


def test_the_speed_limit():
    speeds = np.array([[-0.5, 0.1, 0.3]])
    motion.limit_speed(speeds, 0.2)
    assert speeds.tolist() == [[-0.2, 0.1, 0.2]]


@pytest.mark.parametrize(
    ("walls", "places", "speeds"),
    [("absorb", [0, 0.5, 1], [0, 0.25, 0]), ("bounce", [0.25, 0.5, 0.875], [0.5, 0.25, -0.25])],
)
def test_walls(walls, places, speeds):
    positions, velocities = np.array([[-0.25, 0.5, 1.125]]), np.array([[-0.5, 0.25, 0.25]])
    motion.WALLS[walls](positions, velocities)
    assert (positions.tolist(), velocities.tolist()) == ([places], [speeds])


def test_a_bit_is_one_with_the_sigmoid_of_its_limited_velocity():
    draws = np.linspace(0, 1, 10_001)[:, None].repeat(4, axis=1)
    shares = motion.sigmoid_bits(np.array([[0, np.log(3), 100, -100]]), draws).mean(axis=0)
    assert shares == pytest.approx([0.5, 0.75, 0.9820, 0.0180], abs=2e-4)


def test_neighbourhoods():
    order, particles = np.array([5, 0, 7, 2, 1, 3, 6, 4]).argsort(), np.arange(8)
    assert topology.ring(order, particles, 1).tolist() == [1, 1, 1, 4, 4, 4, 5, 7]
    assert topology.ring(order, particles[6:], 2).tolist() == [4, 1]
    assert topology.multi_swarm(order, particles, particles % 3).tolist() == [3, 1, 5, 3, 1, 5, 3, 1]


def test_draws_around_a_point_are_normal_and_fold_at_the_walls():
    points = placement.around(np.tile([0.5, 0.0], (5000, 1)), 0.05, np.random.default_rng(0))
    assert (points[:, 0].mean(), points[:, 0].std()) == pytest.approx((0.5, 0.05), abs=0.002)
    assert points[:, 1].min() > 0
    assert points[:, 1].mean() == pytest.approx(0.05 * np.sqrt(2 / np.pi), abs=0.002)
