"""Internal. `livetype.resolve`: the interpreter at work on live values, in the caller's process."""
