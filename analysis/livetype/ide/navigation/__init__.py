"""Internal. Definitions, references, symbols and rename."""
