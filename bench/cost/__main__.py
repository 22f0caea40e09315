"""Counts the requests of new items and of idle sweeps in the stack's home, and prices a month of hourly sweeps."""

import argparse
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine

from bench.cost.bill import gb_seconds, monthly
from bench.cost.meter import Meter, Usage, metered_stack
from bench.startup.imports import import_times
from bench.team import CHANNEL, Team
from feedback_sweep_cli.sandbox.services import stand_ins

MAX_PER_NEW_ITEM, MAX_IDLE_REQUESTS, MAX_IDLE_STATES = 2.3, 50, 28  # With the start and the end, 30 transitions.


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.cost", description=__doc__)
    parser.add_argument("--new", type=int, default=200, help="items in each source's first sweep")
    parser.add_argument("--open", type=int, default=1000, help="items in each source when it is idle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, stand_ins(Path(directory)) as services:
        team = Team(services)
        with metered_stack(team) as meter:
            bench = _Bench(team, meter)
            bench.run(options.new, options.open)
    _price(bench.priced)
    for miss in bench.misses:
        print(f"MISSED: {miss}")
    return 1 if bench.misses else 0


class _Bench:
    def __init__(self, team: Team, meter: Meter) -> None:
        self._team, self._meter = team, meter
        self.priced: dict[str, Usage] = {}
        self.misses: list[str] = []

    def run(self, new: int, backlog: int) -> None:
        team = self._team
        self._new_items(new)
        team.receive(backlog - new - 1, marked=True)
        team.repo.comment(team.reports[0][1], "Me too")
        self._meter.sweep()
        team.receive(1)
        self.priced["3 new"] = self._sweep("One new item a source")
        self._idle("Idle, straight after")
        self.priced["idle"] = self._idle("Idle again")
        self._meter.sign_in(as_an_app=True)
        self._idle("Idle, as a GitHub App")
        with time_machine.travel(datetime.now(UTC) + timedelta(days=40)):
            self._idle("Idle, as a GitHub App, every item over 30 days old")
            self._meter.sign_in(as_an_app=False)
            self._idle("Idle, every item over 30 days old")
        self._deletions()

    def _new_items(self, count: int) -> None:
        self._team.receive(count)
        report, usage = self._meter.sweep()
        per_item = {service: requests / count for service, requests in usage.requests.items()}
        print(f"First sweep of {count} a source, requests per item: {per_item}")
        self._expect(all(each.acknowledged == count for each in report.counts.values()), "every new item is marked")
        self._expect(max(per_item.values()) <= MAX_PER_NEW_ITEM, f"{MAX_PER_NEW_ITEM} requests per new item")

    def _idle(self, title: str) -> Usage:
        services, repo = self._team.services, self._team.repo
        # Developers keep working, so nothing can be saved by finding the branch where it was.
        head, writes = repo.commit({"src/app.py": f"# {title}\n"}, "A change"), services.writes
        usage = self._sweep(title)
        self._expect(sum(usage.requests.values()) <= MAX_IDLE_REQUESTS, f"{MAX_IDLE_REQUESTS} requests ({title})")
        self._expect(usage.states <= MAX_IDLE_STATES, f"{MAX_IDLE_STATES} states ({title})")
        self._expect((repo.head(), services.writes) == (head, writes), f"no commit and no write ({title})")
        return usage

    def _deletions(self) -> None:
        services, (ts, number, uid) = self._team.services, self._team.reports[len(self._team.reports) // 2]
        services.slack.delete(CHANNEL, ts)
        self._team.repo.delete_issue(number)
        services.mailbox.delete(uid)
        gone = {source: counts.gone for source, counts in self._meter.sweep()[0].counts.items()}
        print(f"One deletion a source, noticed by the next sweep: {gone}")
        self._expect(set(gone.values()) == {1}, "deletions are noticed by the next sweep")

    def _sweep(self, title: str) -> Usage:
        report, usage = self._meter.sweep()
        seconds: dict[str, float] = defaultdict(float)
        for name, taken in usage.invocations:
            seconds[name.removesuffix("Function")] += taken
        print(f"{title} ({sum(each.open for each in report.counts.values()):,} open)")
        print(f"  {sum(usage.requests.values())} requests {usage.requests}, {usage.states} states")
        print(f"  {usage.read_units:,} read units, {usage.write_units:,} write units, {usage.metric_series} series")
        each = ", ".join(f"{name} {taken:.2f}" for name, taken in seconds.items())
        print(f"  {len(usage.invocations)} invocations, {sum(seconds.values()):.2f} s of CPU: {each}", flush=True)
        return usage

    def _expect(self, holds: bool, target: str) -> None:
        if not holds:
            self.misses.append(target)


def _price(sweeps: dict[str, Usage]) -> None:
    imports = import_times({name for usage in sweeps.values() for name, _ in usage.invocations}, rounds=1)
    for title, usage in sweeps.items():
        lines = monthly(usage, imports)
        print(f"A month, every sweep {title} ({gb_seconds(usage, imports):.0f} GB-s each): ${sum(lines.values()):.2f}")
        print("  " + ", ".join(f"{name} {dollars:.2f}" for name, dollars in lines.items()))


if __name__ == "__main__":
    sys.exit(main())
