"""Internal. Changes to code that keep its meaning."""
