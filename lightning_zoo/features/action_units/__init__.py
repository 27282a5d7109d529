"""Facial action units and a grimace score for any face video, from a small model that ships with the package."""
