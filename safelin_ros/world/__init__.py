"""What the sensors show of the surroundings."""
