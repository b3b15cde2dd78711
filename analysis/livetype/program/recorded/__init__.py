"""Values from recordings of real runs."""
