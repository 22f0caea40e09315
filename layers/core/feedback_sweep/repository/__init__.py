"""The team's repository: its files, its commits and its pull requests."""
