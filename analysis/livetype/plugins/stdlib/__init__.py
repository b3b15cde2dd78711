"""Internal. The standard library's plugin."""
