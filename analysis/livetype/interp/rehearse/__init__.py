"""Internal. Turns operations on a library's values into recipes, and the answers into values."""
