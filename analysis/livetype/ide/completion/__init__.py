"""Internal. Completion."""
