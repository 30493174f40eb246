"""One MPPI update beside pytorch_mppi: one pendulum, 100 Fourier features, float32 and one thread."""

import time
from functools import partial

import numpy as np
import torch
from pytorch_mppi import MPPI

from benchmarks.table import print_table
from safelin_ros.learning.features import CONSTANT
from safelin_ros.scenario import Scenario

SIZES = (256, 30), (1024, 50)
ROUNDS, CALLS = 15, 10
STATE = np.array([0.7, 0.0])


def ours(samples, steps, barrier_weight):
    """The scenario, the episode's W, and a function that makes one update."""
    options = {"samples": samples, "horizon": steps * 0.05, "barrier_weight": barrier_weight}
    overrides = [f"policy.{name}={value}" for name, value in options.items()]
    learning = "learning={features: fourier, fourier_count: 100, prior_scale: 3}"
    scenario = Scenario.load("swing_up", [*overrides, learning, "simulator.initial_samples=500"])
    policy, ticks = scenario.policy(), iter(range(10**9))
    weights = policy.begin_episode(scenario.simulated_ball())
    return scenario, weights, lambda: policy.act(next(ticks) * scenario.plant.dt, STATE)


def torch_model(dynamics, weights):
    """`Dynamics.step`, written as a torch user would, with constants folded and operations fused."""
    plant, fourier, tensor = (
        dynamics.plant,
        dynamics.features.fourier,
        partial(torch.tensor, dtype=torch.float32),
    )
    frequencies, phases = tensor(fourier.frequencies), tensor(fourier.phases)
    waves, constant = tensor(fourier.amplitude * weights[:, 1:-1].T), tensor(CONSTANT * weights[:, -1])
    gain = tensor(weights[:, :1].T / plant.command_scale)
    gravity, push = plant.dt * plant.mass * plant.gravity * plant.center_of_mass, plant.dt / plant.inertia

    def step(state, command):
        angle, velocity = state[:, 0], state[:, 1]
        sin = torch.sin(angle)
        inputs = torch.stack([velocity, sin, torch.cos(angle)], dim=1)
        error = torch.addmm(constant, torch.cos_(torch.addmm(phases, inputs, frequencies)), waves)
        velocity = velocity - gravity / plant.inertia * sin + push * command[:, 0]
        return torch.stack([angle + plant.dt * velocity, velocity], dim=1) + torch.addmm(error, command, gain)

    states, commands = plant.sample(np.random.default_rng(0), 100)
    expected = dynamics.step(weights, states, commands)
    np.testing.assert_allclose(step(tensor(states), tensor(commands)), expected, atol=1e-4)
    return step


def theirs(scenario, weights, samples, steps):
    def cost(state, command):
        return 2 + 2 * torch.cos(state[:, 0]) + 0.01 * state[:, 1] ** 2 + 0.01 / 9 * command[:, 0] ** 2

    model, limit = torch_model(scenario.dynamics, weights), torch.tensor([3.0])
    planner = MPPI(model, cost, 2, torch.tensor([[4.0]]), samples, steps, u_min=-limit, u_max=limit)
    return partial(planner.command, torch.tensor(STATE, dtype=torch.float32))


def medians(updates):
    """Milliseconds per update. The candidates take turns, so that a busy moment hits all of them."""
    times = np.empty((ROUNDS, len(updates), CALLS))
    for index in np.ndindex(times.shape):
        started = time.process_time()
        updates[index[1]]()
        times[index] = time.process_time() - started
    return 1000 * np.median(times[1:], axis=(0, 2))


def rows():
    for samples, steps in SIZES:
        scenario, weights, plain = ours(samples, steps, 0)
        peer, own, guarded = medians(
            [theirs(scenario, weights, samples, steps), plain, ours(samples, steps, 3)[2]]
        )
        yield (
            f"{samples} x {steps}",
            f"{peer:.2f}",
            f"{own:.2f} ({peer / own:.1f}x)",
            f"{guarded:.2f} ({peer / guarded:.1f}x)",
        )


def main():
    torch.set_num_threads(1)
    header = ["Samples x steps", "pytorch_mppi", "safelin_ros", "safelin_ros, with the barrier condition"]
    with torch.inference_mode():
        print_table("One MPPI update [ms of processor time]", header, rows())


if __name__ == "__main__":
    main()
