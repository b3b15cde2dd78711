"""Calls that speak to the analysis. Programs run them, so this module imports nothing."""


def set_element_type(container: object, dtype: object, shape: object = None) -> None:
    """Tell the analysis what a list holds. Does nothing at run time.

    `dtype` is a class, or a tensor library's dtype. `shape` is a tuple of sizes, with None for unknown ones.
    """
