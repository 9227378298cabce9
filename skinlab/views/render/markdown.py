"""Blocks as Markdown for a pull request or a job's summary. Users' text makes no markup, link or mention."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from skinlab.text import one_line, printable
from skinlab.views import blocks as b

LONGEST_CASE = 200  # characters, which keeps a comment under GitHub's limit
INDENT = "    "
END_OF_LIST = "<!---->"  # or an indented block after a list would be read as its text
_MARKS = {b.Standing.PASSED: "✅", b.Standing.FAILED: "❌", b.Standing.UNSETTLED: "❓", b.Standing.SKIPPED: "➖"}
_TONES = {b.Tone.GOOD: "✅ ", b.Tone.BAD: "❌ ", b.Tone.WARN: "❓ "}


def render(blocks: Iterable[b.Block]) -> str:
    """One block under another. Charts are left out."""
    parts = [part for block in blocks if block for part in _parts(block) if part]
    return "\n\n".join(parts) + "\n"


def _parts(block: b.Block) -> list[str]:
    match block:
        case b.Heading(text, label):
            return [f"### {_escaped(text)} ({_escaped(label.name)})" if label else f"### {_escaped(text)}"]
        case b.Paragraph(text):
            return [_escaped(text)]
        case b.Note(text, tone):
            return [f"> {_TONES.get(tone, '')}**{_escaped(text)}**"]
        case b.Verbatim(text):
            return [textwrap.indent(printable(text), INDENT)]
        case b.Bullets(lines, hidden):
            return [_list(lines), b.and_more(hidden) or END_OF_LIST]
        case b.Table(columns, hidden):
            return [_table(list(columns), [list(map(b.cell_text, row)) for row in block.rows]), b.and_more(hidden)]
        case b.Case():
            return _case(block)
        case b.Checks(_, rows):
            return _checks(rows)
        case b.Chart():
            return []
        case b.NextStep(text, commands, opening):
            return [f"**{opening}:** {_escaped(text)}", _verbatim(commands)]
        case b.Folded(title, inside):
            return [f"#### {_escaped(title)}", render(inside).rstrip()]
    raise TypeError(f"{type(block).__name__} is no block")


def _escaped(text: str) -> str:
    """Text that Markdown shows as it is. An empty comment stops GitHub from making a link or a mention of it."""
    text = re.sub(r"[\\`*_\[\]<>|~&$!#]|^[-+]|(?<=\d)[.)](?= )", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<=[@#])|(?<=www)(?=\.)|(?<=:)(?=\S)", "<!---->", text)


def _verbatim(lines: Iterable[str]) -> str:
    """An indented block is shown to the letter, whatever it holds."""
    return "\n".join(INDENT + one_line(line) for line in lines)


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(line)}" for line in lines)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(map(_escaped, cells))} |" for cells in (headings, *rows))
    return "\n".join([head, f"|{'|'.join('---' for _ in headings)}|", *body])


def _case(case: b.Case) -> list[str]:
    title = f"{case.title} ({case.label.name})" if case.label else case.title
    shown = [f"{heading}: {text}" for heading, text in case.shown.items()]
    opinions = [b.sentences(f"{opinion.who}: {opinion.answer}.", opinion.reason) for opinion in case.opinions]
    return [f"**{_escaped(title)}**", _list([*shown, *opinions]), END_OF_LIST]


def _checks(rows: Sequence[b.CheckRow]) -> list[str]:
    cells = [[row.title, f"{_MARKS[row.standing]} {row.label.name}", row.finding] for row in rows]
    parts = [_table(["Check", "Result", "Finding"], cells)]
    for row in rows:
        if row.cases:
            parts += [f"### {_escaped(row.title)}", _verbatim(case[:LONGEST_CASE] for case in row.cases)]
    return parts
