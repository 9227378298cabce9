"""Blocks as plain text."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from skinlab.text import one_line, printable, shortened
from skinlab.views import blocks as b

WIDEST_CELL = 90
INDENT = "  "


def render(blocks: Iterable[b.Block]) -> str:
    """One block under another, with a blank line before a heading or a next step, and around a table."""
    shown = [block for block in blocks if block and not isinstance(block, b.Chart)]
    if not shown:
        return ""
    lines = _lines(shown[0])
    for before, block in pairwise(shown):
        if _stand_apart(before, block):
            lines.append("")
        lines += _lines(block)
    return printable("\n".join(lines))


def _stand_apart(before: b.Block, after: b.Block) -> bool:
    if isinstance(after, b.Heading | b.Folded | b.Case):
        return True
    if isinstance(before, b.Heading):
        return False
    return any(isinstance(block, b.Table | b.Checks | b.Case | b.Folded) for block in (before, after))


def _lines(block: b.Block) -> list[str]:
    match block:
        case b.Heading(text) | b.Paragraph(text) | b.Note(text) | b.Verbatim(text):
            return [text]
        case b.Bullets(lines, hidden):
            return _indented([*lines, b.and_more(hidden)])
        case b.Table():
            return _table(block)
        case b.Case():
            return _case(block)
        case b.Checks(_, rows):
            return _checks(rows)
        case b.NextStep(text, commands, opening):
            return [f"{opening}: {text}", *commands]
        case b.Folded(title, inside):
            return [title, render(inside)]
    raise TypeError(f"{type(block).__name__} is no block")


def _indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + one_line(line) for line in lines if line]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _table(table: b.Table) -> list[str]:
    """Long cells are cut, but not in the first column, whose ids people type back."""
    rows = [
        [one_line(b.cell_text(first)), *(shortened(b.cell_text(cell), WIDEST_CELL) for cell in rest)]
        for first, *rest in table.rows
    ]
    lines = _aligned([list(table.columns), *rows])
    if table.hidden:
        lines.append(b.and_more(table.hidden))
    return lines


def _case(case: b.Case) -> list[str]:
    title = f"{case.title} ({case.label.name})" if case.label else case.title
    shown = [f"{heading}: {text}" for heading, text in case.shown.items()]
    opinions = [b.sentences(f"{opinion.who}: {opinion.answer}.", opinion.reason) for opinion in case.opinions]
    return [title, *_indented([*shown, *opinions])]


def _checks(rows: Sequence[b.CheckRow]) -> list[str]:
    heads = _aligned([[row.label.name, row.title, one_line(row.finding)] for row in rows])
    return [line for head, row in zip(heads, rows, strict=True) for line in (head, *_indented(row.cases))]
