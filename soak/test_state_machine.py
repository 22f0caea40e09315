"""At least 10,000 steps of the Hypothesis state machine in tests/faults/machine."""

import os
from collections import Counter

from tests.faults.machine.rules import explore, steps_in

STEPS = 10_000
FIRST_SEED = int(os.environ.get("SOAK_SEED", "1"))
MOST_SEEDS = 40
MUST_HAPPEN = ("takeovers", "rivals locked out", "full disks", "people wrote mid-run", "reports closed")


def test_the_invariants_hold_over_ten_thousand_steps(engine):
    tally = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + MOST_SEEDS):
        explore(engine, tally, seeded=seed, examples=4, steps=200)
        print(f"After seed {seed}: {steps_in(tally):,} steps, {steps_in(tally, 'sweep'):,} of them sweeps", flush=True)
        if steps_in(tally) >= STEPS:
            break
    print(*(f"{count:6,} {name}" for name, count in sorted(tally.items())), sep="\n")
    assert steps_in(tally) >= STEPS
    assert [name for name in MUST_HAPPEN if not tally[name]] == []
