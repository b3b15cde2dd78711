"""The answers of the runs through a model's file, worked out ahead and kept on disk."""
