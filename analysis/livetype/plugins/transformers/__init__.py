"""transformers, from its source and from config files. No weights are read and nothing is downloaded."""
