"""Results, and the table that shows them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    measure: str
    value: str
    target: str = ""
    passed: bool | None = None  # None when the row only informs


@dataclass
class Report:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(row.passed is not False for row in self.rows)

    def __str__(self) -> str:
        verdicts = {True: "pass", False: "FAIL", None: ""}
        table = [
            f"{row.measure:<36}{row.value:<26}{row.target:<12}{verdicts[row.passed]}".rstrip() for row in self.rows
        ]
        return "\n".join([f"{'measure':<36}{'result':<26}target", *table, *[""] * bool(self.notes), *self.notes])
