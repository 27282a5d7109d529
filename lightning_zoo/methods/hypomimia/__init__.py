"""Classifiers of recordings, and the action units that they may start from, one in each file."""
