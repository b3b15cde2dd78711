"""Internal. What a value is, has and comes from, as plain data. Knows nothing of editors."""
