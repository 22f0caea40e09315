"""The operator's command, the embedded engine and the sandbox. Never deployed."""
