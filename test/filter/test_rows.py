import numpy as np
import pytest

from safelin_ros import Barrier, InputError
from safelin_ros.filter.rows import CurvedRows, DistanceRows, FixedRows
from safelin_ros.limits.bounds import Bounds
from safelin_ros.limits.circles import Circles
from safelin_ros.limits.polygon import Polygon
from safelin_ros.scenario import Scenario

PLANT = Scenario.load("point_mass").plant
SQUARE = [[-1, -1], [3, -1], [3, 2], [-1, 2]]


class Pen(Barrier):
    radius: float = 6.0

    def value(self, state):
        return self.radius**2 - state[..., 0] ** 2 - state[..., 1] ** 2


def slack(rows, seed, errors):
    rng = np.random.default_rng(seed)
    rows.at(
        PLANT.sample(rng, 4)[0], 0.05, 0.1 * rng.standard_normal(4) * [1, 1, 0, 0], errors * rng.random(4)
    )
    return rows.slack(0.01 * rng.standard_normal((4, 3, 4)), errors * rng.random((4, 3, 4)))


@pytest.mark.parametrize("seed", range(3))
def test_the_fast_rows_equal_the_general_ones(seed):
    for barrier in (
        Polygon(PLANT, {"vertices": SQUARE}),
        Bounds(PLANT, {"state": "vx", "min": -1, "max": 2}),
    ):
        fast, general = FixedRows([barrier], [0.7]), CurvedRows(barrier, 0.7)
        np.testing.assert_allclose(slack(fast, seed, 0.01), slack(general, seed, 0.01), atol=1e-8)
    circles = Circles(PLANT, {"circles": [[0, 1, 0.5], [2, -2, 0.1]]})
    fast, general = DistanceRows(circles, 0.7), CurvedRows(circles, 0.7)
    np.testing.assert_allclose(slack(fast, seed, 0.0), slack(general, seed, 0.0), atol=1e-10)
    assert (slack(fast, seed, 0.01) <= slack(general, seed, 0.01) + 1e-9).all()


def test_a_curved_barrier_is_checked_exactly_and_its_gradient_matches_finite_differences():
    def level(x):
        return 36 - x[0] ** 2 - x[1] ** 2 - 2 * 0.7 * (x[0] * x[2] + x[1] * x[3])

    state = np.array([1.0, -2.0, 0.8, 1.5])
    after = PLANT.step(state, np.array([0.5, -0.3]))
    rows = CurvedRows(Pen(PLANT, {}), 0.7)
    rows.at(state, 0.05, np.zeros(4), np.zeros(4))
    assert rows.slack((after - state)[None], np.zeros((1, 4))).item() == pytest.approx(
        level(after) - 0.95 * level(state)
    )
    numeric = [(level(after + step) - level(after - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(rows.gradient()[:, 0], numeric, atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_circles_tangent_has_its_slope_and_lies_below_it(seed):
    barrier, states = (
        Circles(PLANT, {"circles": [[0, 1, 0.5]]}),
        PLANT.sample(np.random.default_rng(seed), 200)[0],
    )
    value, normal = barrier.tangent(states[0], 1.0)
    np.testing.assert_allclose(normal[:, 0], barrier.gradient(states[0])[0, :2], atol=1e-6)
    assert (value + (states - states[0])[:, :2] @ normal <= barrier.value(states) + 1e-12).all()


@pytest.mark.parametrize("vertices", [SQUARE, SQUARE[::-1], [*SQUARE, SQUARE[0]]])
def test_a_polygon_gives_the_distance_to_its_nearest_edge_in_either_order(vertices):
    barrier = Polygon(PLANT, {"vertices": vertices, "robot_radius": 0.1})
    assert barrier.value(np.array([[2.5, 0, 0, 0], [0, 3, 0, 0]])).min(axis=1) == pytest.approx([0.4, -1.1])


@pytest.mark.parametrize(
    ("vertices", "cause"),
    [([[0, 0], [4, 0], [1, 1], [0, 4]], "not convex"), ([[0, 0], [1, 1], [2, 2]], "no area")],
)
def test_a_polygon_that_cannot_keep_a_robot_in_is_refused(vertices, cause):
    with pytest.raises(InputError, match=cause):
        Polygon(PLANT, {"vertices": vertices})


def test_a_gradient_that_is_not_the_slope_is_refused():
    class Wrong(Pen):
        def gradient(self, state):
            return 2 * state * [1, 1, 0, 0]

    with pytest.raises(InputError, match="not the slope"):
        Wrong(PLANT, {})


@pytest.mark.parametrize(("kind", "taken"), [(DistanceRows, 0.05), (CurvedRows, 0.03)])
def test_errors_come_off_the_next_clearance(kind, taken):
    rows = kind(Circles(PLANT, {"circles": [[2, 0, 0.5]]}), 0.7)
    rows.at(np.zeros(4), 0.05, np.zeros(4), np.zeros(4))
    found = rows.clearance(np.array([[0.1, 0, 0, 0]]), np.array([[0.03, 0.04, 9, 9]]))
    assert found.item() == pytest.approx(1.4 - taken)


def test_a_base_that_turns_beside_a_wall_allows_for_its_sway():
    plant = Scenario.load("diff_drive").plant
    rows = CurvedRows(Bounds(plant, {"state": "y", "max": 1}), 0.7)
    rows.at(np.array([0, 0, 0, 0.5, 1.0]), 1.0, np.zeros(5), np.zeros(5))
    assert rows.allowed.item() == pytest.approx(1 - 0.5 * 1.0 * 0.7**2 / 2)
