"""Slack as the place where people command the sweep, answer its questions and hear from it.

`door`, `wire` and `dialog` run inside Slack's three seconds, so of this library they import only `addresses`.
"""
