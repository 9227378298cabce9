"""A figure with its uncertainty."""

import math
from dataclasses import dataclass

TWO_SIDED = 0.025
ONE_SIDED = 0.05


@dataclass(frozen=True, repr=False)
class Estimate:
    """A value with its two-sided 95% interval, from `n` cases. What is undefined is NaN, and `note` says why."""

    value: float
    low: float
    high: float
    n: int
    note: str = ""

    @classmethod
    def undefined(cls, n: int, note: str) -> "Estimate":
        """No figure, for the reason in `note`."""
        return cls(math.nan, math.nan, math.nan, n, note)

    def columns(self, name: str, prefix: str | None = None) -> dict[str, float]:
        """The value and its limits as fields of a table's row: name, name_low and name_high, or another prefix."""
        prefix = f"{name}_" if prefix is None else prefix
        return {name: self.value, f"{prefix}low": self.low, f"{prefix}high": self.high}

    def __str__(self) -> str:
        value = "undefined" if math.isnan(self.value) else f"{self.value:z.3f}"
        limits = "" if math.isnan(self.low) else f"95% interval {self.low:z.3f} to {self.high:z.3f}, "
        return f"{value} ({limits}n = {self.n:,})" + (f". {self.note}" if self.note else "")

    def __repr__(self) -> str:
        note = f", note={self.note!r}" if self.note else ""
        return f"Estimate(value={self.value:z.4f}, low={self.low:z.4f}, high={self.high:z.4f}, n={self.n}{note})"
