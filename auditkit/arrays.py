"""Names for the array types that pass between modules, and the limit of their precision."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# One row per model input and one column per unit; True means corrupted.
Masks = NDArray[np.bool_]

# A float32 probability nearer to 0 or 1 than this is mostly rounding.
CERTAIN = 1e-6
