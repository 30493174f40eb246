"""The filter inside your own Python program."""
