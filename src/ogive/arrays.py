"""Names for the kinds of array that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

Who = slice | Flags | Integers
"""An index into people: everyone, a mask where most have a score, or row numbers where few do."""
