"""Blocks as HTML for the report and for Jupyter. It needs no script, and every text is escaped."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from markupsafe import Markup

from skinlab.bundled import REPORTS
from skinlab.views import blocks as b
from skinlab.views.theme import Label, svg

NOTHING = Markup("")
LONGEST_BAR_EM = 11


def page(blocks: Iterable[b.Block], *, with_style: bool = False) -> Markup:
    """Blocks as one output of a notebook, where MathJax must not read a price as a formula."""
    style = _style() if with_style else NOTHING
    return Markup('<div class="skinlab tex2jax_ignore mathjax_ignore">{}{}</div>').format(style, render(blocks))


def render(blocks: Iterable[b.Block]) -> Markup:
    """Blocks, one after another."""
    return NOTHING.join(_block(block) for block in blocks if block)


def badge(label: Label | None) -> Markup:
    """A state's name, in its colour."""
    if label is None:
        return NOTHING
    return Markup('<span class="badge" style="color:{}">{}</span>').format(label.colour, label.name)


@cache
def _style() -> Markup:
    return Markup(f"<style>{(REPORTS / 'style.css').read_text(encoding='utf-8')}</style>")


def _block(block: b.Block) -> Markup:
    match block:
        case b.Heading(text, label):
            return Markup("<h3>{} {}</h3>").format(text, badge(label))
        case b.Paragraph(text, is_aside):
            return Markup('<p class="aside">{}</p>' if is_aside else "<p>{}</p>").format(text)
        case b.Note(text, tone):
            return Markup('<p class="note {}">{}</p>').format(tone, text)
        case b.Verbatim(text):
            return Markup('<pre style="max-height:28rem;overflow:auto">{}</pre>').format(text)
        case b.Bullets(lines, hidden):
            return _list(lines) + _and_more(hidden)
        case b.Table():
            return _table(block)
        case b.Case():
            return _case(block)
        case b.Checks(_, rows):
            return _checks(rows)
        case b.Chart(draw):
            return Markup("<figure>{}</figure>").format(Markup(svg(draw())))
        case b.NextStep(text, commands, opening):
            typed = Markup("<pre>{}</pre>").format("\n".join(commands)) if commands else NOTHING
            return Markup('<div class="note warn"><b>{}:</b> {}{}</div>').format(opening, text, typed)
        case b.Folded(title, inside):
            return Markup("<details><summary>{}</summary>{}</details>").format(title, render(inside))
    raise TypeError(f"{type(block).__name__} is no block")


def _and_more(hidden: int) -> Markup:
    return render([b.aside(b.and_more(hidden))])


def _list(lines: Sequence[str]) -> Markup:
    if not lines:
        return NOTHING
    return Markup("<ul>{}</ul>").format(NOTHING.join(map(Markup("<li>{}</li>").format, lines)))


def _cell(cell: Any) -> str:
    match cell:
        case Label():
            return badge(cell)
        case b.Interval():
            return Markup('<span class="figure">{} <small>{}</small></span>').format(cell.figure, cell.limits)
        case b.OutOf(part, whole):
            return Markup('<span class="figure">{:,.0f} <small>of {:,.0f}</small></span>').format(part, whole)
        case b.Bar(count, largest):
            bar = Markup('<span class="bar"><span>{:,}</span><i style="width:{:.1f}em"></i></span>')
            return bar.format(count, LONGEST_BAR_EM * count / largest)
    return b.cell_text(cell)


def _table(table: b.Table) -> Markup:
    sides = [
        "number" if all(b.is_number(cell) or not b.cell_text(cell) for cell in column) else "text"
        for column in table.columns.values()
    ]

    def line(tag: str, cells: Iterable[Any]) -> Markup:
        tagged = Markup(f'<{tag} class="{{}}" data-label="{{}}">{{}}</{tag}>')
        return Markup("<tr>{}</tr>").format(NOTHING.join(map(tagged.format, sides, table.columns, map(_cell, cells))))

    body = NOTHING.join(line("td", row) for row in table.rows)
    whole = Markup('<div class="table of-{}"><table><thead>{}</thead><tbody>{}</tbody></table></div>')
    return whole.format(len(sides), line("th", table.columns), body) + _and_more(table.hidden)


def _case(case: b.Case) -> Markup:
    shown = NOTHING.join(Markup('<dt>{}</dt><dd class="shown">{}</dd>').format(*field) for field in case.shown.items())
    opinion = Markup('<p class="opinion"><span>{0.who}</span> <b>{0.answer}</b> <span>{0.reason}</span></p>')
    whole = Markup('<div class="case">{}<p><b>{}</b></p><dl>{}</dl>{}</div>')
    return whole.format(badge(case.label), case.title, shown, NOTHING.join(map(opinion.format, case.opinions)))


def _checks(rows: Sequence[b.CheckRow]) -> Markup:
    findings = [Markup("{}{}").format(row.finding, _list(row.cases)) for row in rows]
    titles = [row.title for row in rows]
    return _table(b.Table({"Check": titles, "Result": [row.label for row in rows], "Finding": findings}))
