"""Internal. What stands at the cursor."""
