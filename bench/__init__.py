"""Benchmarks. Each package runs with `python -m`."""
