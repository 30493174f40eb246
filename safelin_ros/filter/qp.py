"""The one adapter to OSQP."""

import signal
from collections.abc import Sequence
from operator import mul

import numpy as np
from osqp import ext_builtin as osqp
from scipy import sparse

_UNBOUNDED = 1e30
_USABLE = {int(code) for code in (osqp.OSQP_SOLVED, osqp.OSQP_SOLVED_INACCURATE, osqp.OSQP_MAX_ITER_REACHED)}
_INTERRUPTED = int(osqp.OSQP_SIGINT)


class Projection:
    """`min sum_j weight_j (z_j - target_j)^2` within a box, subject to at most `capacity` cuts `a z >= b`.

    OSQP is set up once, and called through its binding, which costs a fifth of its Python wrapper. Its
    answers are approximate: the caller must check them. Cuts should have unit norm and be finite.
    """

    def __init__(self, weights: Sequence[float], capacity: int) -> None:
        size = len(weights)
        self.capacity, self._cuts, self._changed = capacity, 0, False
        self._pull = [-weight for weight in weights]
        pattern = sparse.csc_matrix(np.vstack([np.ones((capacity, size)), np.eye(size)]))
        self._entries = np.ones(pattern.nnz)
        self._normals = self._entries.reshape(size, capacity + 1)[:, :capacity].T
        self._linear = np.zeros(size)
        self._lower, self._upper = np.full(capacity + size, -_UNBOUNDED), np.full(capacity + size, _UNBOUNDED)
        quadratic = osqp.CSC(sparse.csc_matrix(np.diag(np.array(weights, dtype=float))))
        self._solver = osqp.OSQPSolver(
            quadratic,
            self._linear,
            osqp.CSC(pattern),
            self._lower,
            self._upper,
            len(self._lower),
            size,
            _settings(),
        )
        self._info = self._solver.info
        self._cuts = capacity
        self.clear()

    def clear(self) -> None:
        if self._cuts:
            self._normals[:] = 0.0
            self._lower[: self.capacity] = -_UNBOUNDED
            self._cuts, self._changed = 0, True

    def cut(self, normal: Sequence[float], bound: float) -> None:
        """Require `normal @ z >= bound`. Beyond the capacity, the oldest cut gives way."""
        row = self._cuts % self.capacity
        self._normals[row], self._lower[row] = normal, bound
        self._cuts += 1
        self._changed = True

    def set_box(self, low: Sequence[float], high: Sequence[float]) -> None:
        self._lower[self.capacity :], self._upper[self.capacity :] = low, high

    def solve(self, target: Sequence[float]) -> list[float] | None:
        """The nearest point to `target`, or None if the cuts and the box leave none."""
        return self._solver.solution.x.tolist() if self.run(target) else None

    def run(self, target: Sequence[float]) -> bool:
        """Solve, and say only whether there is an answer."""
        solver = self._solver
        self._linear[:] = list(map(mul, self._pull, target))
        solver.update_data_vec(self._linear, self._lower, self._upper)
        if self._changed:
            solver.update_data_mat(None, None, self._entries, None)
            self._changed = False
        solver.solve()
        status = self._info.status_val
        if status == _INTERRUPTED:  # OSQP catches Ctrl-C while it solves; the process must still get it
            signal.raise_signal(signal.SIGINT)
        return status in _USABLE


def _settings() -> osqp.OSQPSettings:
    settings = osqp.OSQPSettings()
    osqp.osqp_set_default_settings(settings)
    settings.verbose = settings.polishing = settings.scaling = settings.rho_is_vec = (
        settings.check_dualgap
    ) = 0
    settings.rho, settings.adaptive_rho_interval = 1.0, 25  # by count, not by time, so that runs repeat
    settings.eps_abs, settings.eps_rel = 1e-4, 0.0
    settings.check_termination, settings.max_iter = 5, 400
    return settings
