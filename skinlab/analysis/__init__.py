"""Functions that take a study and return frozen results of tidy tables."""
