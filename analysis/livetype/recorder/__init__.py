"""Internal. Runs inside a program that the user records: Python 3.9, and the standard library only."""
