"""Internal. What rehearsal needs to know about each tensor library."""
