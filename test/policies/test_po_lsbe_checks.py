from dataclasses import asdict

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.policies import PoLsbe
from safelin_ros.policies.po_lsbe import default_settings, theorem_settings

PHI = np.eye(6).reshape(3, 2, 6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": 2 * PHI}, "norm 2, and the limit is 1"),
        ({"features": PHI * np.nan}, "finite"),
        ({"features": PHI[0]}, r"\[states, actions, d\], not \[2, 6\]"),
        ({"features": [[[1]], [[0, 1]]]}, "array of numbers"),
        ({"horizon": 0}, "horizon"),
        ({"episodes": 2.5}, "episodes"),
        ({"seed": -1}, "seed"),
        ({"simulator": True}, "simulator must be a function"),
        ({"inverse": "MGR"}, "did you mean 'mgr'"),
        ({"stepsize": 1}, "did you mean 'step_size'"),
        ({"regularisation": 0}, "above 0"),
        ({"cost_bonus": np.nan}, "finite"),
        ({"inverse": "mgr", "rollouts": 10, "mgr_depth": 3}, "multiple"),
        ({"inverse": "mgr", "regularisation": 0.5}, "below 0.5"),
        ({"simulator": print, "rollouts": 10**9}, "past the limit"),
    ],
)
def test_bad_argument_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        PoLsbe(**{"features": PHI, "horizon": 2, "episodes": 1e3} | arguments)


@pytest.mark.parametrize(
    ("states", "actions", "losses", "message"),
    [
        ([0, 1], [0, 1], [0, -1.5], r"step 1 is -1.5, and must lie in \[-1, 1\]"),
        ([0, 1], [0, 1], [np.nan, 0], "step 0 is nan"),
        ([0, 1], [0, 1], [None, 0], "numbers"),
        ([0, 1], [0, 1], 0.5, "one entry per step"),
        ([0, 1, 2], [0, 1], [0, 0], "states has 3 entries"),
        ([0, -1], [0, 1], [0, 0], "state must be an integer from 0 to 2"),
        ([0, 0.5], [0, 1], [0, 0], "state must be an integer"),
        ([0, 1], [0, 2], [0, 0], "action must be an integer from 0 to 1"),
    ],
)
def test_bad_episode_is_refused_and_changes_nothing(states, actions, losses, message):
    troubled, clean = (PoLsbe(PHI, 2, 100, rollouts=2) for _ in range(2))
    for _ in range(4):
        with pytest.raises(InputError, match=message):
            troubled.finish_episode(states, actions, losses)
        for learner in (troubled, clean):
            learner.finish_episode(np.array([0, 1]), np.array([1, 0]), np.array([1.0, -0.5]))
    assert (troubled.episodes_finished, troubled.updates) == (4, 1)
    assert troubled.probabilities(0, 0).tolist() == clean.probabilities(0, 0).tolist()


@pytest.mark.parametrize("step", [-1, 2, 0.5])
def test_step_outside_the_horizon_is_refused(step):
    for query in (PoLsbe(PHI, 2, 100).act, PoLsbe(PHI, 2, 100).probabilities):
        with pytest.raises(InputError, match="step must be an integer from 0 to 1"):
            query(step, 0)


def test_callable_features_are_checked_in_every_state():
    learner = PoLsbe({"home": np.eye(2), "far": 3 * np.eye(2), "odd": np.eye(3)}.get, 1, 100)
    with pytest.raises(InputError, match="call act or probabilities first"):
        _ = learner.settings
    assert learner.probabilities(0, "home").tolist() == [0.5, 0.5]
    assert learner.settings == default_settings(100, 2, 1)
    for state, message in [("far", "norm 3"), ("odd", r"the same \[actions, d\]")]:
        with pytest.raises(InputError, match=message):
            learner.act(0, state)


@pytest.mark.parametrize("rollout", [None, ([0], [0]), ([0, 9], [0, 0])])
def test_bad_simulator_rollout_is_blamed_on_the_simulator(rollout):
    learner = PoLsbe(PHI, 2, 100, simulator=lambda policy: rollout)
    with pytest.raises(InputError, match="the simulator must return"):
        learner.finish_episode([0, 1], [0, 1], [0, 0])
    assert learner.episodes_finished == 0


def test_theorem_settings_match_appendix_b_and_outlast_the_run():
    first, second = theorem_settings(10**7, 6, 4), theorem_settings(4500, 6, 4, simulator=True)
    assert (first.regularisation, first.step_size) == pytest.approx((0.01, 0.01 / 8))
    assert first.cost_bonus == pytest.approx(8 * 0.06**0.5)
    assert (first.mgr_depth, first.rollouts // first.mgr_depth) == (4145, 1_919_815)
    assert second.regularisation == pytest.approx(2 / 900)
    assert second.rollouts % (36 * second.mgr_depth) == 0
    assert PoLsbe(PHI, 4, 10**7, **asdict(first)).settings == first
