"""What a view is made of. Blocks hold text and figures, never markup, so users' text stays text in every medium."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import pandas as pd

from skinlab.views.theme import Label

if TYPE_CHECKING:
    import altair as alt


class Tone(StrEnum):
    """Why a note stands apart."""

    FINDING = "finding"
    GOOD = "good"
    WARN = "warn"
    BAD = "bad"
    LACKS = "lacks"


@dataclass(frozen=True)
class Interval:
    """A table's cell: an estimate with its limits."""

    value: float
    low: float
    high: float

    @property
    def figure(self) -> str:
        """For example "0.63"."""
        return "undefined" if math.isnan(self.value) else f"{self.value:z.2f}"

    @property
    def limits(self) -> str:
        """For example "0.31 to 0.85"; "" where the figure is undefined."""
        if math.isnan(self.value):
            return ""
        return "no interval" if math.isnan(self.low) else f"{self.low:z.2f} to {self.high:z.2f}"

    def __str__(self) -> str:
        return f"{self.figure} ({self.limits})" if self.limits else self.figure


@dataclass(frozen=True)
class OutOf:
    """A table's cell, such as "96 of 120"."""

    part: float
    whole: float

    def __str__(self) -> str:
        return f"{self.part:,.0f} of {self.whole:,.0f}"


@dataclass(frozen=True)
class Bar:
    """A table's cell: a count, drawn against the largest in its column."""

    count: int
    largest: int

    def __str__(self) -> str:
        return f"{self.count:,}"


@dataclass(frozen=True)
class Block:
    """A piece of a view. One with nothing to say is false, and renderers leave it out."""

    def _repr_html_(self) -> str:
        from skinlab.views.render import html

        return html.page([self], with_style=True)


@dataclass(frozen=True)
class Heading(Block):
    """A finding in a line, perhaps with the state that it names."""

    text: str
    label: Label | None = None


@dataclass(frozen=True)
class Paragraph(Block):
    """Running text. An aside is small print."""

    text: str
    is_aside: bool = False

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Note(Block):
    """Text that is set apart."""

    text: str
    tone: Tone = Tone.FINDING

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Verbatim(Block):
    """Text whose line ends and spaces matter, such as a prompt."""

    text: str


@dataclass(frozen=True)
class Bullets(Block):
    """A list. `hidden` counts the lines that were left out."""

    lines: Sequence[str]
    hidden: int = 0

    def __bool__(self) -> bool:
        return bool(self.lines)


@dataclass(frozen=True)
class Table(Block):
    """Columns under their headings. A cell is text, a number, a `Label`, an `Interval`, an `OutOf` or a `Bar`."""

    columns: Mapping[str, Sequence[Any]]
    hidden: int = 0

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        """The cells, row by row."""
        return list(zip(*self.columns.values(), strict=True))


@dataclass(frozen=True)
class Opinion:
    """What one side said of a case, and why."""

    who: str
    answer: str
    reason: str = ""


@dataclass(frozen=True)
class Case(Block):
    """One item on one dimension: what raters saw, by heading, and everyone's answers and reasons."""

    title: str
    shown: Mapping[str, str]
    opinions: Sequence[Opinion]
    label: Label | None = None


class Standing(StrEnum):
    """How a check counts in a CI server's report."""

    PASSED = "passed"
    FAILED = "failed"
    UNSETTLED = "unsettled"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CheckRow:
    """One check. `key` names it to programs, and `title` to people."""

    key: str
    title: str
    standing: Standing
    label: Label
    finding: str
    cases: Sequence[str] = ()


@dataclass(frozen=True)
class Checks(Block):
    """Checks with their findings and the cases behind them. JUnit shows this block alone."""

    name: str
    rows: Sequence[CheckRow]


@dataclass(frozen=True)
class Chart(Block):
    """A picture. It is drawn only by a medium that can show it, so the terminal never imports Altair."""

    draw: Callable[[], "alt.TopLevelMixin"]


@dataclass(frozen=True)
class NextStep(Block):
    """What to do next, with complete commands for it. A second step opens with "Or" or "Also"."""

    text: str
    commands: Sequence[str] = ()
    opening: str = "Next"


@dataclass(frozen=True)
class Folded(Block):
    """Detail that a page shows on request."""

    title: str
    blocks: Sequence[Block]

    def __bool__(self) -> bool:
        return any(self.blocks)


def sentences(*texts: str) -> str:
    """The texts that are not empty, as one."""
    return " ".join(filter(None, texts))


def paragraph(*texts: str) -> Paragraph:
    """A paragraph of the sentences that are not empty."""
    return Paragraph(sentences(*texts))


def aside(*texts: str) -> Paragraph:
    """The same, in small print."""
    return Paragraph(sentences(*texts), is_aside=True)


def bullets(lines: Iterable[str], *, most: int | None = None) -> Bullets:
    """A list, in which the lines past `most` are only counted."""
    every = list(lines)
    shown = every[:most]
    return Bullets(shown, hidden=len(every) - len(shown))


def table(columns: Mapping[str, Iterable[Any]] | pd.DataFrame, *, most: int | None = None) -> Table:
    """Columns under their headings. Blank ones are left out, and rows past `most` are only counted."""
    whole = {str(name): list(column) for name, column in columns.items()}
    shown = {name: cells[:most] for name, cells in whole.items() if any(map(cell_text, cells[:most]))}
    rows = max(map(len, whole.values()), default=0)
    return Table(shown, hidden=0 if most is None else max(rows - most, 0))


def intervals(rows: pd.DataFrame, name: str, prefix: str | None = None) -> list[Interval]:
    """A column of estimates, from the fields that `Estimate.columns` names."""
    prefix = f"{name}_" if prefix is None else prefix
    return list(map(Interval, rows[name], rows[f"{prefix}low"], rows[f"{prefix}high"]))


def out_of(parts: Iterable[Any], wholes: Iterable[Any]) -> list[OutOf | None]:
    """A column of counts such as "96 of 120", blank where there is no count."""
    return [None if pd.isna(part) else OutOf(part, whole) for part, whole in zip(parts, wholes, strict=True)]


def bars(counts: Iterable[int]) -> list[Bar]:
    """A column of counts, each with a bar."""
    counts = list(counts)
    largest = max([*counts, 1])
    return [Bar(count, largest) for count in counts]


def cell_text(cell: Any) -> str:
    """A table's cell as plain text."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Label):
        return cell.name
    if pd.isna(cell):
        return ""
    if is_number(cell):
        return f"{cell:,.0f}" if float(cell).is_integer() else f"{cell:z,.2f}"
    return str(cell)


def is_number(cell: Any) -> bool:
    """Whether a table's cell is a bare number."""
    return bool(pd.api.types.is_number(cell) and not pd.api.types.is_bool(cell))


def and_more(hidden: int) -> str:
    """What stands under a list or a table that was cut short; "" under a whole one."""
    return f"And {hidden:,} more." if hidden else ""
