"""One module or folder for each library: its policy, stand-ins, adapter and error texts."""
