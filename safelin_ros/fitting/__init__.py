"""Ball_0 from logs, and how far to trust it."""
