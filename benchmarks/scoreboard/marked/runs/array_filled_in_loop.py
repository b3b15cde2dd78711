"""An array is filled item by item."""

import numpy as np

labels = np.zeros(6, dtype=int)
for i in range(6):
    labels[i] = i % 3
first, second, third = np.unique(labels)
