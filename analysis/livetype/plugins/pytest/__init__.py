"""pytest: fixtures, `parametrize` and marks."""
