import numpy as np
import pytest
from scipy.optimize import minimize

from safelin_ros.filter.qp import Projection


@pytest.mark.parametrize("size", [1, 2, 7])
def test_the_answer_is_the_projection(size):
    rng, qp = np.random.default_rng(size), Projection([1.0] * size, 4)
    qp.set_box([-1] * size, [1] * size)
    for _ in range(10):
        normals, bounds, target = (
            rng.standard_normal((3, size)),
            -0.3 * rng.random(3),
            rng.uniform(-2, 2, size),
        )
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        qp.clear()
        for normal, bound in zip(normals, bounds, strict=True):
            qp.cut(normal, bound)
        exact = minimize(
            lambda z, target: ((z - target) ** 2).sum(),
            np.zeros(size),
            (target,),
            bounds=[(-1, 1)] * size,
            constraints={"type": "ineq", "fun": lambda z, a, b: a @ z - b, "args": (normals, bounds)},
        )
        np.testing.assert_allclose(qp.solve(target), exact.x, atol=3e-3)


def test_an_infeasible_problem_gives_none_and_leaves_the_next_unharmed(capfd):
    qp = Projection([1.0], 2)
    qp.set_box([-1], [1])
    qp.cut([1.0], 3.0)
    assert qp.solve([0.0]) is None
    qp.clear()
    assert qp.solve([0.5]) == pytest.approx([0.5], abs=1e-3)
    assert capfd.readouterr().out == ""
