"""Settings for every test."""

import os

# The analysis contains its own faults, at the cost of one statement. A test must see them.
os.environ["LIVETYPE_RAISE"] = "1"
