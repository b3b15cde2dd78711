"""Internal. Turn text into chunks of gast syntax. Never raises on bad code; knows nothing about types."""
