"""Which of a file's first rows is its header."""

from collections.abc import Sequence
from typing import NamedTuple

from skinlab.study.spelling import name_key, number

ROWS_SEARCHED = 50
_LONGEST_HEADING = 100

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """A header row. Of two ways to split a file, the one whose header has the greater `fit` is right."""

    at: int
    expected: int  # how many of the expected headings it has
    rows_as_wide: int
    is_rectangle: bool  # every row has the same number of cells, and several

    @property
    def fit(self) -> tuple[bool, int, int]:
        """How well the rows read as a table."""
        return self.is_rectangle, self.expected, self.rows_as_wide


def find_header(rows: Rows, keys: set[str]) -> Header | None:
    """The first wide row with the most expected headings, past any titles. None if every row is blank."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(filled, default=0)
    if not widest:
        return None
    # A lone cell in a wider table is a title, whatever it says.
    is_title = [count <= 1 < widest for count in filled]
    expected = [0 if is_title[at] else _known_headings(row, keys) for at, row in enumerate(rows)]
    first_wide = next(at for at, count in enumerate(filled) if count > widest / 2)
    # The last row heads nothing, and may have been cut short.
    lower = [at for at in range(first_wide + 1, len(rows) - 1) if expected[at] and _could_head(rows, at)]
    candidates = [*range(first_wide + 1), *(at for at in lower if max(map(len, rows[at])) < _LONGEST_HEADING)]
    at = max(candidates, key=lambda at: (expected[at], filled[at] > widest / 2))

    # A title such as "Reviewer, Ana" may hold an expected word, but it leaves columns without a heading.
    for below in range(at + 1, len(rows) - 1):
        if _width(rows[below]) > _width(rows[at]):
            fills_the_width = all(_width(row) <= _width(rows[below]) for row in rows[below:])
            heads_rows = any(_width(row) > _width(rows[at]) for row in rows[below + 1 :])
            has_as_many = max(expected[below], 1) >= expected[at]
            if not (has_as_many and heads_rows and _could_head(rows, below)):
                break
            if any(_width(row) == _width(rows[at]) and _has_number(row) for row in rows[at + 1 : below]):
                break
            at = below
            if fills_the_width:
                break
    as_wide = [len(row) == len(rows[at]) > 1 for row in rows]
    # The last row may have been cut short.
    return Header(at, expected[at], sum(as_wide[at:]), len(rows) > 2 and all(as_wide[:-1]))


def _width(row: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(row, start=1) if cell.strip()), default=0)


def _has_number(row: Sequence[str]) -> bool:
    return any(number(cell) is not None for cell in row)


def _known_headings(row: Sequence[str], keys: set[str]) -> int:
    return len(keys & {name_key(cell) for cell in row if len(cell) < _LONGEST_HEADING})


def _could_head(rows: Rows, at: int) -> bool:
    """Headings are words that their own columns do not repeat."""
    row = rows[at]
    below = [other for other in rows[at + 1 :] if other != row]
    repeats = any(cell == heading != "" for other in below for heading, cell in zip(row, other, strict=False))
    return not repeats and not _has_number(row)
