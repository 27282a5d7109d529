"""From a trained method and some people to tables and scores, for each kind of method."""
