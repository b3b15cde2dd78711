"""Internal. Worker processes, the store of facts, and the oracle in front of both."""
