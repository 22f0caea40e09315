"""The state contract, and the two tables that can hold it."""
