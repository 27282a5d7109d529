"""Who trains, validates and is tested, and the checks that keep them apart."""
