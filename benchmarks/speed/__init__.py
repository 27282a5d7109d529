"""Each fast path against the plain way to do its job: `python -m benchmarks.speed`."""
