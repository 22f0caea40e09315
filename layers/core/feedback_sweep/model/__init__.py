"""Rules and records. Nothing here performs I/O."""
