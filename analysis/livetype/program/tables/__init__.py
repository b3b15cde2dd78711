"""Values from the flow graph's tables."""
