"""A Slack channel. Its mark is a reaction."""
