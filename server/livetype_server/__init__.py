"""The language server and the command line. Internal: the only code that knows LSP."""
