"""livetype: what a Python value really is."""
