"""Commands given between runs. They wait here for the lease holder, so that there is only one writer."""

from feedback_sweep.storage.table import Table

_APPROVAL = "inbox#approve#"


class Inbox:
    def __init__(self, table: Table) -> None:
        self._table = table

    def approve(self, source: str, keys: list[str]) -> None:
        """Approve exactly these held items: a batch that trips later needs an approval of its own."""
        for start in range(0, len(keys), 500):
            batch = keys[start : start + 500]
            self._table.write_unfenced(f"{_APPROVAL}{source}#{batch[0]}", {"items": batch})

    def approvals(self, source: str) -> dict[str, list[str]]:
        """The approved items' keys, by the receipt that `done` takes."""
        return {key: row["items"] for key, row in self._table.scan(f"{_APPROVAL}{source}#")}

    def done(self, receipt: str) -> None:
        self._table.write_unfenced(receipt, None)
