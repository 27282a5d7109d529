"""One method in each file, on the bases in `base` and `gradient`."""
