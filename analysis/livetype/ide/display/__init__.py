"""Internal. Hover, hints and signature help."""
