"""Barriers, the condition on them, and the filter that enforces it."""
