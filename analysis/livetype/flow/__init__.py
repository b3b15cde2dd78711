"""Internal. The project's flow graph: which classes reach each parameter, field and result. No sizes."""
