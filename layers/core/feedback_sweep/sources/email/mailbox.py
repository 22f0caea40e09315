"""An IMAP account: reading mail without marking it read, and finding a mail again after it has moved."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from feedback_sweep.credentials import Credentials
from feedback_sweep.model.clock import parse_time
from feedback_sweep.model.errors import Unavailable
from feedback_sweep.model.item import Item
from feedback_sweep.sources.email.connection import connect
from feedback_sweep.sources.email.mail import Mail, read_mail

# Above what Gmail or Microsoft 365 accepts by default. A larger mail is recorded from its headers.
MAX_MAIL_BYTES = 75_000_000
_NOT_A_HOME = {b"\\trash", b"\\junk", b"\\drafts", b"\\noselect", b"\\nonexistent"}


@dataclass(frozen=True)
class Place:
    """A UID means nothing without its folder and that folder's UIDVALIDITY."""

    validity: int
    uid: int
    folder: str

    @classmethod
    def parse(cls, locator: str | None) -> "Place | None":
        match = re.fullmatch(r"([0-9]{1,10}):([1-9][0-9]{0,9}):([^\x00-\x1f]+)", locator or "")
        return cls(int(match[1]), int(match[2]), match[3]) if match else None

    def __str__(self) -> str:
        return f"{self.validity}:{self.uid}:{self.folder}"


@dataclass(frozen=True)
class Stored:
    raw: bytes
    mail: Mail
    received: datetime
    is_whole: bool


class Mailbox:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    @cached_property
    def client(self) -> IMAPClient:
        return connect(self._credentials)

    def close(self) -> None:
        if (client := self.__dict__.pop("client", None)) is not None:
            with suppress(IMAPClientError, OSError):
                client.logout()

    @contextmanager
    def talking(self) -> Iterator[None]:
        try:
            yield
        except (IMAPClientError, OSError) as error:
            self.close()  # The next call starts on a fresh connection.
            detail = getattr(error, "verify_message", None) or type(error).__name__
            raise Unavailable(f"the mail server could not be reached, or broke off ({detail})") from None

    @cached_property
    def is_gmail(self) -> bool:
        return bool(self.client.has_capability("X-GM-EXT-1"))

    @cached_property
    def folders(self) -> dict[str, bool]:
        """Each folder, and whether a mail that is in it still counts as kept."""
        listed = self.client.list_folders()
        return {name: not _NOT_A_HOME & {flag.lower() for flag in flags} for flags, _, name in listed}

    def select(self, folder: str, *, writable: bool = False) -> dict[bytes, Any] | None:
        """None if the server has no such folder."""
        if folder.upper() != "INBOX" and folder not in self.folders:
            return None
        selected: dict[bytes, Any] = self.client.select_folder(folder, readonly=not writable)
        return selected

    def search(self, *criteria: object) -> list[int]:
        return sorted(self.client.search(["UNDELETED", *criteria]))

    def uids_from(self, first: int) -> list[int]:
        # `n:*` also matches the last message when that is below n.
        return [uid for uid in self.search("UID", f"{first}:*") if uid >= first]

    def uids_since(self, moment: datetime) -> list[int]:
        """At least those: SINCE ignores the time of day and the zone."""
        return self.search("SINCE", (moment - timedelta(days=1)).date())

    def marks(self, uid: int) -> set[str] | None:
        """A mail's flags, keywords and labels, case-folded. None if it is not in the selected folder."""
        if (flags := self.client.get_flags([uid]).get(uid)) is None:
            return None
        labels = self.client.get_gmail_labels([uid]).get(uid, ()) if self.is_gmail else ()
        return {
            (name.decode(errors="replace") if isinstance(name, bytes) else str(name)).casefold()
            for name in (*flags, *labels)
        }

    def read(self, uid: int) -> Stored | None:
        facts = self.client.fetch([uid], ["INTERNALDATE", "RFC822.SIZE"]).get(uid, {})
        if b"RFC822.SIZE" not in facts:
            return None
        section = "" if facts[b"RFC822.SIZE"] <= MAX_MAIL_BYTES else "HEADER"
        # PEEK leaves the mail unread for whoever works in the mailbox.
        raw = self.client.fetch([uid], [f"BODY.PEEK[{section}]"]).get(uid, {}).get(f"BODY[{section}]".encode())
        return None if raw is None else Stored(raw, read_mail(raw), facts[b"INTERNALDATE"], is_whole=not section)

    def locate(self, item: Item, first_folder: str) -> Place | None:
        """Where an item's mail is now. People file mail that they have read, and that deletes nothing."""
        kept = [name for name, is_kept in self.folders.items() if is_kept and name != first_folder]
        for folder in (first_folder, *kept):
            try:
                selected = self.select(folder)
            except IMAPClientError as error:
                if folder == first_folder or isinstance(error, IMAPClientAbortError):
                    raise
                continue  # A shared folder can be listed and still not be ours to open.
            if selected is None:
                continue
            for uid in self._candidates(item):
                stored = self.read(uid)
                if stored and _is_the_mail(stored.mail, item):
                    return Place(selected[b"UIDVALIDITY"], uid, folder)
        return None

    def _candidates(self, item: Item) -> list[int]:
        if message_id := message_id_of(item):
            # IMAPClient would leave an id such as `{1A2B}@host` unquoted, which the server rejects.
            return list(self.client.search(f'UNDELETED HEADER Message-ID "{message_id}"'))
        if (received := parse_time(item.created_at)) is None or not (uids := self.uids_since(received)):
            return []
        dates = self.client.fetch(uids[:2000], ["INTERNALDATE"])
        return [uid for uid, facts in dates.items() if facts.get(b"INTERNALDATE") == received]


def message_id_of(item: Item) -> str | None:
    """An id is the Message-ID, with the fingerprint added if that was taken, or the fingerprint alone."""
    message_id = item.id.removesuffix(f"#{item.fingerprint}").strip("<>")
    return (
        message_id if message_id != f"sha256-{item.fingerprint}" and re.fullmatch(r"[!#-\[\]-~]+", message_id) else None
    )


def _is_the_mail(mail: Mail, item: Item) -> bool:
    return mail.fingerprint == item.fingerprint if item.fingerprint else mail.message_id == message_id_of(item)
