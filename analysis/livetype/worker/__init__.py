"""Internal. Runs under the user's interpreter, and imports only the standard library and `algebra`."""
