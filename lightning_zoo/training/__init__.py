"""How a run is made and tested: recipes, and what the commands add round a stock Trainer."""
