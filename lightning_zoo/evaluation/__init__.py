"""Scores, computed from tables of predictions alone."""
