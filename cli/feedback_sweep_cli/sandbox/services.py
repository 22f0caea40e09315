"""The three stand-ins together, and the credentials that reach them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from feedback_sweep_cli.sandbox.github import GitHubStandIn
from feedback_sweep_cli.sandbox.mailbox import MailboxStandIn
from feedback_sweep_cli.sandbox.slack import SlackStandIn


@dataclass(frozen=True)
class Services:
    slack: SlackStandIn
    github: GitHubStandIn
    mailbox: MailboxStandIn

    @property
    def credentials(self) -> dict[str, str]:
        return {
            "SLACK_BOT_TOKEN": self.slack.token,
            "SLACK_API_URL": self.slack.api_url,
            "GITHUB_TOKEN": self.github.token,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_WRITE_INTERVAL": "0",
            "IMAP_URL": self.mailbox.url,
            "IMAP_PASSWORD": self.mailbox.password,
        }

    @property
    def writes(self) -> int:
        """How many times anything has tried to write to any of them."""
        return len(self.slack.writes) + len(self.github.writes) + len(self.mailbox.writes)


@contextmanager
def stand_ins(directory: Path) -> Iterator[Services]:
    with SlackStandIn() as slack, GitHubStandIn(directory) as github, MailboxStandIn() as mailbox:
        yield Services(slack, github, mailbox)
