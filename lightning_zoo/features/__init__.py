"""Per-frame features, for the methods that need no gradients."""
