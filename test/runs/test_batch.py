import shutil

import pytest
from scipy.stats import binom

from safelin_ros.errors import InputError
from safelin_ros.runs.batch import run_batch, upper_bound
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

OWN_PLANT = "from safelin_ros.plants.pendulum import Pendulum\n\n\nclass Own(Pendulum):\n    pass\n"


@pytest.mark.parametrize(("violations", "runs"), [(0, 1), (0, 1000), (3, 200), (9, 10)])
def test_at_the_bound_so_few_violations_have_a_chance_of_five_percent(violations, runs):
    assert binom.cdf(violations, runs, upper_bound(violations, runs)) == pytest.approx(0.05)


def test_only_violations_leave_no_bound():
    assert upper_bound(5, 5) == 1.0


def test_worker_processes_repeat_single_runs_of_a_users_own_plant(tmp_path):
    (tmp_path / "own.py").write_text(OWN_PLANT)
    path = shutil.copy(Scenario.load("pendulum").path, tmp_path)
    scenario = Scenario.load(path, ["plant.type=own:Own", "policy={type: random}", "simulator.randomize=0.1"])
    batch = run_batch(scenario, [4, 5], duration=1.0, jobs=2)
    alone = [Loop(scenario, seed).run(duration=1.0, detail=False).closest for seed in (4, 5)]
    assert [run.closest for run in batch.runs] == alone and alone[0] != alone[1]
    assert batch.violations == 0


def test_a_dask_cluster_runs_the_batch_and_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    scenario = Scenario.load("pendulum")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "protocol": "tcp://"}
    with distributed.LocalCluster(processes=False, dashboard_address="127.0.0.1:0", **options) as cluster:
        batch = run_batch(scenario, range(3), duration=0.6, scheduler=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count > 0
    assert batch == run_batch(scenario, range(3), duration=0.6, jobs=1)


def test_a_malformed_scheduler_address_is_bad_input():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        run_batch(Scenario.load("pendulum"), range(2), scheduler="nonsense://")
