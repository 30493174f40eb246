from functools import partial
from random import Random

import numpy as np
import pytest

from benchmarks.po_lsbe.problems import random_linear
from benchmarks.po_lsbe.regret import policy_table
from safelin_ros.errors import InputError
from safelin_ros.policies import PoLsbe
from safelin_ros.policies.po_lsbe.learner import FILE_KIND, FILE_VERSION
from safelin_ros.storage import load_arrays, save_arrays

PROBLEM = random_linear(500, states=5, size=3, horizon=3)
PHI = PROBLEM.features


def play(learner, random, episodes):
    paths = []
    for _ in range(episodes):
        paths.append(PROBLEM.roll_out(learner.act, random))
        learner.finish_episode(*paths[-1], [random.random() for _ in range(3)])
    return paths


@pytest.mark.parametrize("features", [PHI, PHI.__getitem__], ids=["table", "callable"])
@pytest.mark.parametrize("mode", ["exact", "mgr", "simulator"])
@pytest.mark.parametrize("saved_after", [0, 12, 15], ids=["new", "between blocks", "inside a block"])
def test_resumed_learner_carries_on_bit_for_bit(tmp_path, features, mode, saved_after):
    world = Random(0)
    simulator = partial(PROBLEM.roll_out, random=world) if mode == "simulator" else None
    inverse = "mgr" if mode == "mgr" else "exact"
    learner = PoLsbe(features, 3, 5000, 7, simulator, rollouts=np.int64(2), inverse=inverse)
    play(learner, world, saved_after)
    learner.save(tmp_path / "learner.npz")
    resumed = PoLsbe.load(tmp_path / "learner.npz", features if callable(features) else None, simulator)
    outcomes = []
    for each in (learner, resumed):
        world.seed(1)
        paths = play(each, world, 9)
        table = policy_table(each, PROBLEM).tolist()
        outcomes.append((paths, table, each.settings, each.updates, each.episodes_finished))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("saved", "given", "message"),
    [
        ({"features": PHI}, {"features": PHI / 2}, "different feature table"),
        ({"features": PHI}, {"features": PHI.__getitem__}, "different feature table"),
        ({"features": PHI.__getitem__}, {}, "pass the same function"),
        ({"features": PHI, "simulator": print}, {}, "saved with a simulator"),
        ({"features": PHI}, {"simulator": print}, "saved without a simulator"),
    ],
)
def test_loading_into_another_setup_is_refused(tmp_path, saved, given, message):
    PoLsbe(horizon=3, episodes=100, **saved).save(tmp_path / "learner.npz")
    with pytest.raises(InputError, match=message):
        PoLsbe.load(tmp_path / "learner.npz", **given)


@pytest.mark.parametrize(
    ("logits", "message"), [(np.zeros(2), "damaged"), (np.full((3, 5, 3), np.nan), "NaN")]
)
def test_damaged_file_is_refused(tmp_path, logits, message):
    path = tmp_path / "learner.npz"
    PoLsbe(PHI, 3, 100).save(path)
    header, arrays = load_arrays(path, FILE_KIND, FILE_VERSION)
    save_arrays(path, FILE_KIND, FILE_VERSION, header, arrays | {"logits": logits})
    with pytest.raises(InputError, match=message):
        PoLsbe.load(path)
