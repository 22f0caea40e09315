"""The text formats: plan, state file and summary."""
