"""Another file adds a name to a library."""

import compat
import numpy as np

print(np.NaN)
