"""Runs a state machine of `template.yaml` in this process, on moto's interpreter."""
