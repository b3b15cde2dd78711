"""Internal. One module for each diagnostic, reading what a run noted."""
