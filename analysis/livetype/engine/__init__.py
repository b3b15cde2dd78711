"""Internal. Recorded reads, replay, budgets and cancellation. Knows nothing of Python semantics."""
