"""Internal. Entry points, the contexts that reach each function, and the fields of each class."""
