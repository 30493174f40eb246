"""One planar double integrator among circles, for each filter. Builders return `step(state, nominal)`."""

import os
import warnings

import numpy as np

LIMIT, LOOKAHEAD, DECAY_RATE = 3.0, 1.0, 5.0


def safelin(scenario, model):
    from safelin_ros import SafetyLayer

    return SafetyLayer.load(scenario, model).step


def cbfpy(circles, backend="qpax"):
    """With the CPU settings that cbfpy's README recommends."""
    os.environ.update(JAX_ENABLE_X64="1", JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_cpu_multi_thread_eigen=false")
    import jax
    import jax.numpy as jnp
    from cbfpy import CBF, CBFConfig

    class Config(CBFConfig):
        def f(self, z):
            return jnp.array([z[2], z[3], 0.0, 0.0])

        def g(self, z):
            return jnp.eye(4, 2, -2)

        def h_2(self, z):
            return jnp.linalg.norm(z[:2] - circles[:, :2], axis=1) - circles[:, 2]

        def alpha(self, h):
            return DECAY_RATE * h

        def alpha_2(self, h):
            return h / LOOKAHEAD

    tolerance = 1e-5 if backend == "elastiqp" else 1e-3
    cbf = CBF.from_config(Config(4, 2, [-LIMIT] * 2, [LIMIT] * 2, solver_tol=tolerance, backend=backend))
    compiled = jax.jit(lambda state, nominal: cbf.safety_filter(state, nominal))
    return lambda state, nominal: np.asarray(compiled(state, nominal))


def elastiqp(circles):
    return cbfpy(circles, "elastiqp")


def cvxpy(circles):
    import cvxpy as cp

    warnings.filterwarnings("ignore", "Solution may be inaccurate")  # it would land in the middle of a table
    command, wanted = cp.Variable(2), cp.Parameter(2)
    normals, bounds = cp.Parameter((len(circles), 2)), cp.Parameter(len(circles))
    constraints = [normals @ command >= bounds, command >= -LIMIT, command <= LIMIT]
    problem = cp.Problem(cp.Minimize(cp.sum_squares(command - wanted)), constraints)

    def step(state, nominal):
        offsets = state[:2] - circles[:, :2]
        distances = np.linalg.norm(offsets, axis=1)
        normals.value, wanted.value = offsets / distances[:, None], nominal
        speeds = normals.value @ state[2:]
        bounds.value = -(speeds + DECAY_RATE * (distances - circles[:, 2] + LOOKAHEAD * speeds)) / LOOKAHEAD
        problem.solve(solver=cp.OSQP, warm_start=True)
        return command.value

    return step


PEERS = {"cbfpy, default": cbfpy, "cbfpy with ElastiQP": elastiqp, "CVXPY with OSQP": cvxpy}
