"""For each kind of prediction: how it is validated, tested, predicted and exported."""
