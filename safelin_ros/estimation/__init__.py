"""From readings and the commands that were sent, to what the filter believes."""
