"""Files, the cache, processes, threads and the terminal."""
