"""Let classes flow along the constraints of all files, until nothing changes."""
