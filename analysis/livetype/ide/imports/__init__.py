"""Internal. Importing a name for the user."""
