"""Servers and models that some tests need. A missing one skips on a laptop and fails in CI."""

import os

import pytest


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)
