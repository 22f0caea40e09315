"""Writes a file whole or not at all."""

import tempfile
from pathlib import Path

PRIVATE = 0o600


def write_whole(file: Path, content: bytes, mode: int | None) -> None:
    """The directory must exist. With no `mode`, the file gets a new file's."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".sweep-") as directory:  # Only we can enter it.
        draft = Path(directory, file.name)
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(file)
