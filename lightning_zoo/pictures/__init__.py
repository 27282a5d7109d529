"""Plots and videos that show a result."""
