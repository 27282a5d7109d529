"""The bases of all methods. The methods themselves are in pain/ and hypomimia/."""
