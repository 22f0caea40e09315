"""Waits for what another thread or process does."""

import time

import pytest


def wait_for(find, tries=2400, pause=0.05):
    for _ in range(tries):
        if found := find():
            return found
        time.sleep(pause)
    pytest.fail("it never happened")
