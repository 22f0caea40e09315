"""Loopback stand-ins for Slack, GitHub and a mailbox, shared by the demo and the tests."""
