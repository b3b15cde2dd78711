"""Imported by the other programs."""

import numpy as np

np.NaN = np.nan
