"""Compiled inner loops, with no policy in them. Numba keeps the machine code on disk.

A kernel calls only kernels of its own file, because that cache does not notice a change in another.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """For a few lines that kernels call in their innermost loops."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
