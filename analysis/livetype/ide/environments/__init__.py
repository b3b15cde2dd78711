"""Internal. The environments that belong to one notebook or script, and not to its folder."""
