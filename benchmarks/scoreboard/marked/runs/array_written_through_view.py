"""A write to a view changes its base."""

import numpy as np

mask = np.zeros(5, dtype=bool)
view = mask[1:3]
view[:] = True
print(np.ones(5)[mask] @ np.ones(2))
