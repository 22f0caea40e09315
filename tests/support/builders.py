"""Valid inputs for a test to change."""

import subprocess
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from itertools import count

from feedback_sweep_cli.sandbox.http import json_response

CHANNEL, CUSTOMER, TEAMMATE = "C0BETA", "UCUSTOMER", "UTEAMMATE"
REPOSITORY = "acme/app"
PLAN, STATE = "docs/plans/feedback-sweep-plan.md", "docs/feedback-sweep/state.yml"

SLACK = {"type": "slack", "id": "slack", "target": CHANNEL, "ack_action": "eyes", "closeout_action": "white_check_mark"}
GITHUB = {"type": "github-issues", "id": "gh", "target": REPOSITORY, "ack_action": "ack", "closeout_action": "resolved"}
EMAIL = {
    "type": "email",
    "id": "mail",
    "target": "feedback@example.com / INBOX",
    "ack_action": "Swept",
    "closeout_action": "Resolved",
}

_numbers = count(1)


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def mail(subject="Export fails", text="It spins for ever.", *, id=True, html=None, attach=(), **headers):
    message = EmailMessage()
    defaults = {"From": "Customer <customer@example.org>", "To": "feedback@example.com", "Subject": subject}
    if id:
        defaults["Message-ID"] = f"<{id}>" if isinstance(id, str) else f"<mail-{next(_numbers)}@example.org>"
    for name, value in (defaults | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        message[name] = value
    if text is None:
        message.set_content(html, subtype="html")
    else:
        message.set_content(text)
        if html:
            message.add_alternative(html, subtype="html")
    for name, content_type, *content in attach:
        maintype, subtype = content_type.split("/")
        message.add_attachment(*content or [b"\x00\x01"], maintype=maintype, subtype=subtype, filename=name)
    return message.as_bytes()


def git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", "-C", directory, *identity, *arguments], capture_output=True, encoding="utf-8", check=True
    )
    return done.stdout.strip()


def named(fragment):
    """Matches the stand-ins' calls by part of their name."""
    return lambda call: fragment in call.name


def is_write(call):
    return call.is_write


def answer(status, headers=None, **body):
    return lambda _: json_response(body, status, headers)


def slack_error(code):
    return answer(200, ok=False, error=code)


def meanwhile(action):
    """Something that happens in the world just as a call arrives."""

    def interception(_):
        action()

    return interception
