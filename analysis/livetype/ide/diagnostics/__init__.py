"""Internal. Diagnostics as the user sees them, and their fixes."""
