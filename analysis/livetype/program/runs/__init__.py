"""Values from runs: of each module, and of the entry points that lead to tensors and frames."""
