"""Internal. What each file defines, calls and stores, from its syntax tree alone. Knows no values."""
