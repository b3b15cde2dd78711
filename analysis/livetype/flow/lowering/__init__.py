"""Turn a file into constraints, from its syntax alone."""
