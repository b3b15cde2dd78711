"""A mask is filled in after it is made."""

import numpy as np

mask = np.zeros(5, dtype=bool)
mask[1:3] = True
print(np.ones(5)[mask] @ np.ones(2))
