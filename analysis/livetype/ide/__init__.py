"""Internal. The editor's questions, answered as plain data. Knows nothing of LSP, URIs or columns."""
