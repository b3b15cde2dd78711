"""Internal. Which files and modules exist, and what text each one has now."""
