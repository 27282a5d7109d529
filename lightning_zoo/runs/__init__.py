"""A run: its recipe, folder, checkpoints, logs and results."""
