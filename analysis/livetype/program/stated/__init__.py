"""Values from what the code states: annotations, defaults, comments and docstrings."""
