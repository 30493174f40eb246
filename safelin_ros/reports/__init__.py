"""Verdicts on a run, and its page, plots and JUnit file."""
