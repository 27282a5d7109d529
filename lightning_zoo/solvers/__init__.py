"""The mathematics of the methods that need no gradients, on plain arrays."""
