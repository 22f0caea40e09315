"""The library that every Feedback Sweep function shares."""
