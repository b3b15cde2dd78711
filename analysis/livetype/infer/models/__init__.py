"""Internal. What the interpreter must know by itself, because it involves the user's own code."""
