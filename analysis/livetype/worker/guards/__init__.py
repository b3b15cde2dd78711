"""Internal. What keeps library code harmless: each guard works with the others off."""
