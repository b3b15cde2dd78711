"""Internal. The language server: the only code that knows LSP."""
