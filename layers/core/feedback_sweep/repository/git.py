"""Runs git. Arguments go as a list, never through a shell, and git may ask no questions."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from feedback_sweep.model.errors import Unavailable

_TIMEOUT_SECONDS = 120
# Set inside a git hook, these would point our commands at another repository or index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitFailed(Unavailable):
    """git exited with an error."""


@dataclass(frozen=True)
class Git:
    directory: Path

    def run(self, *arguments: str) -> str:
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        try:
            done = subprocess.run(
                ["git", "-C", str(self.directory), *arguments],
                env=environment | {"GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                start_new_session=True,  # away from the terminal, so that ssh and gpg cannot prompt either
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitFailed(f"git could not be run to its end ({type(error).__name__})") from None
        if done.returncode != 0:
            first_line = (done.stderr or done.stdout).strip().partition("\n")[0][:200]
            raise GitFailed(first_line or f"git exited with status {done.returncode}")
        return done.stdout.removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For commands whose failure is an answer."""
        try:
            return self.run(*arguments)
        except GitFailed:
            return None
