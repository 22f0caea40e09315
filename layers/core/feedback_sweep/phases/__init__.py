"""One module per phase of a sweep, written against the protocols in `ports`."""
