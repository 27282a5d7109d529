"""The one reader for tables that people type."""
