"""Learning the model's error, and how sure we are of it."""
