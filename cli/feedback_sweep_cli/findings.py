"""Released names, kept for programs that import them from here. The command itself does not."""

from feedback_sweep.operating.findings import read_only_store, with_findings

__all__ = ["read_only_store", "with_findings"]
