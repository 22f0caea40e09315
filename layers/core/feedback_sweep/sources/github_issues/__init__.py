"""A repository's issues. Their mark is a label."""
