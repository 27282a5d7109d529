"""One method in each file, and the bases that they share."""
