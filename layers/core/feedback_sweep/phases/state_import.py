"""Notices that the state file changed since our last export, and takes it in."""

import hashlib
from dataclasses import dataclass

from feedback_sweep.model.item import Record
from feedback_sweep.model.lease import Lease
from feedback_sweep.model.paths import Paths
from feedback_sweep.ports import Workspace
from feedback_sweep.render.state_file import parse_state
from feedback_sweep.storage.store import StateStore

KNOWN_FILE = "state-file-digest"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class StateFile:
    content: bytes | None
    unseen: Record | None  # the parsed document, if the store has not taken it in

    @classmethod
    def read(cls, workspace: Workspace, paths: Paths, store: StateStore) -> "StateFile":
        """Raises `CorruptState`. It needs no lease."""
        content = workspace.read(paths.state)
        if content is None or digest(content) == store.memo(KNOWN_FILE):
            return cls(content, None)
        return cls(content, parse_state(paths.state, content))

    @property
    def lease(self) -> Lease | None:
        return Lease.from_file(self.unseen.get("lease")) if self.unseen else None

    def merge_into(self, store: StateStore) -> None:
        if self.content is not None and self.unseen is not None:
            store.merge_in(self.unseen)
            store.remember({KNOWN_FILE: digest(self.content)})
