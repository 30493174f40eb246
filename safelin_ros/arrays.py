"""The array type that the package passes around."""

from typing import TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
