"""Internal. Evaluates recipes on real libraries, and says only what holds for the real run too."""
