"""A loopback stand-in for GitHub's API, with real git repositories behind it."""

from feedback_sweep_cli.sandbox.github.repository import Repository
from feedback_sweep_cli.sandbox.github.server import GitHubStandIn

__all__ = ["GitHubStandIn", "Repository"]
