"""`feedback-sweep approve`: lets the next run acknowledge a batch that the circuit breaker held."""

import sys
from argparse import Namespace

from botocore.exceptions import BotoCoreError, ClientError

from feedback_sweep.model.errors import ConfigError, SweepError
from feedback_sweep.model.item import Ack
from feedback_sweep.render.words import plural
from feedback_sweep.storage.inbox import Inbox
from feedback_sweep.storage.table import Table
from feedback_sweep_cli.findings import read_only_store
from feedback_sweep_cli.targets import target_of


def approve(options: Namespace) -> int:
    try:
        count = approve_held(target_of(options.repo, options.stack).table(), options.source)
    except (SweepError, BotoCoreError, ClientError) as error:
        print(f"feedback-sweep: {error}", file=sys.stderr)
        return 2 if isinstance(error, ConfigError) else 1
    print(f"Approved {plural(count, 'item')} in {options.source}. The next run acknowledges them.")
    return 0


def approve_held(table: Table, source: str) -> int:
    held = [item for item in read_only_store(table).watched() if item.is_open and item.ack == Ack.HELD]
    keys = [item.key for item in held if item.source == source]
    if not keys:
        others = ", ".join(sorted({item.source for item in held})) or "none"
        raise ConfigError(f"the circuit breaker holds nothing in {source!r}. Sources with a held batch: {others}")
    Inbox(table).approve(source, keys)
    return len(keys)
