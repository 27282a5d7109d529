"""Corpora, face crops and DataModules. Nothing here imports lightning_zoo."""
