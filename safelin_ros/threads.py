"""Keeping NumPy on one thread."""

import os


def use_one_thread() -> None:
    """Call before NumPy is imported. Its matrices here are small, and spinning BLAS threads delay ticks."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
