"""A checkout: SQLite under the git directory, git itself, and credentials from the environment."""

import hashlib
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from feedback_sweep.credentials import Credentials
from feedback_sweep.homes import CHECKOUT_VARIABLE
from feedback_sweep.homes.base import BaseHome
from feedback_sweep.model.cascade import LOCAL_FILE, resolve_config
from feedback_sweep.model.errors import ConfigError
from feedback_sweep.model.run import Execution
from feedback_sweep.phases.configure import read_layers
from feedback_sweep.repository.checkout import Checkout, github_slug
from feedback_sweep.repository.git import Git
from feedback_sweep.repository.working_tree import WorkingTree
from feedback_sweep.storage.sqlite import SqliteTable


def git_directory(root: Path) -> Path:
    """The one that linked worktrees share, so that they share a lease too."""
    return (root / Git(root).run("rev-parse", "--git-common-dir")).resolve()


def checkout_table(root: Path) -> SqliteTable:
    return SqliteTable(git_directory(root) / "feedback-sweep" / "state.sqlite3")


def _process_lock(root: Path, execution: str) -> FileLock:
    name = hashlib.sha256(execution.encode()).hexdigest()[:16]
    return FileLock(git_directory(root) / f"feedback-sweep-{name}.lock")


@contextmanager
def alive(root: Path, execution: str) -> Iterator[None]:
    """Shows other processes that an execution is running. The system frees the lock if this one dies."""
    lock = _process_lock(root, execution)
    try:
        with lock:
            yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)


class CheckoutHome(BaseHome):
    def __init__(self, environment: Mapping[str, str], execution: Execution) -> None:
        self._environment = environment
        self._git = Git(Path(environment[CHECKOUT_VARIABLE]))
        super().__init__(checkout_table(self._git.directory), execution, host=socket.gethostname())

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials.read(self._environment)

    @cached_property
    def repository(self) -> Checkout:
        issue_repositories: set[str] = set()
        with suppress(ConfigError):  # Begin reports it.
            config, _ = resolve_config(*read_layers(self.local_config(), WorkingTree(self._git)))
            issue_repositories = {each.target for each in config.sources.values() if each.type == "github-issues"}
        slug = github_slug(self._git, self.credentials.github_api_url, issue_repositories)
        return Checkout(self._git, self.credentials, slug)

    def local_config(self) -> bytes | None:
        return WorkingTree(self._git).read(LOCAL_FILE)

    def has_ended(self, execution: str) -> bool:
        try:
            with _process_lock(self._git.directory, execution).acquire(blocking=False) as lock:
                Path(lock.lock_file).unlink(missing_ok=True)
        except Timeout:
            return False
        return True
