"""From new videos to a folder of results, without torch: `measure`, and what `predict` shares with it."""
