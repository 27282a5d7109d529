"""Methods x folds x seeds: what to run, what is done already, and where to run the rest."""
