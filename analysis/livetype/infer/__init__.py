"""Internal. The abstract interpreter. Sees live libraries only through the oracle."""
