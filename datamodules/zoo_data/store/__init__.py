"""The crop store, and how it is filled."""
