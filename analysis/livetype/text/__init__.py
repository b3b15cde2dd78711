"""Internal. Text as editors and files hold it: buffers, lines and columns."""
