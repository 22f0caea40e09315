"""Generates screen recordings whose content is known."""
