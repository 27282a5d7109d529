"""Tables of predictions, and the scores and statistics that follow from them."""
