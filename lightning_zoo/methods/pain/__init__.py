"""Methods that give every frame a level, one in each file."""
