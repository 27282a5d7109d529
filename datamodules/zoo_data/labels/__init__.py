"""From a corpus's labels to labels on frames, bags and stills."""
