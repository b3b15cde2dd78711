"""Internal. What each library does with the user's own code and data, behind the interpreter's hooks."""
