"""Internal. The kinds of value, and how they join and print. Knows nothing of how they are found."""
