"""Internal. Runs one body under one context. Names no third-party library."""
