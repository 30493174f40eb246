"""A safety filter for robots whose model is wrong."""
