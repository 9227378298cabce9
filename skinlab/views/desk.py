"""An item beside the guide, as the Label and Ceiling notebooks lay it out."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any
from uuid import uuid4

import marimo as mo
from marimo._runtime.context import get_context

from skinlab.study.folder import Study
from skinlab.study.settings import Dimension
from skinlab.views import notebook as nb
from skinlab.workflow.labelling.sheets import shown_to_raters

_STYLE = """<style>
.label-desk { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 2fr); gap: 1.5rem; align-items: start; }
.label-desk { overflow-wrap: anywhere; }
.label-item, .label-side { padding: 0.9rem 1.1rem; background: var(--wash); font-size: 0.9rem; white-space: pre-line; }
.label-item, .label-cells { max-height: 72vh; overflow: auto; }
.label-item h3, .label-cell h4, .label-side b { font-size: 1rem; font-weight: 700; }
.label-item dt, .label-item summary { margin-top: 0.5rem; color: var(--grey); font-size: 0.8rem; }
.label-cells { padding: 0 0.8rem 0.3rem 0.2rem; }
.label-cell + .label-cell { margin-top: 1rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
.label-cell h4 span { font-weight: 400; }
.label-cell > ul { margin: 0.3rem 0 0.5rem; color: var(--grey); font-size: 0.82rem; }
.label-cell li.given { color: var(--ink); }
.label-pair { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0.8rem; margin: 0.5rem 0; }
.label-side b { display: block; }
.label-desk:has(.label-pair) { grid-template-columns: minmax(0, 1fr); }
.label-desk:has(.label-pair) :is(.label-item, .label-cells) { max-height: none; }
@media (max-width: 700px) {
  .label-desk { grid-template-columns: minmax(0, 1fr); gap: 1rem; }
  .label-item, .label-cells { max-height: none; }
  .label-side { padding: 0.5rem; }
  /* Above many questions, the item stays in view. */
  .label-desk:has(.label-cell:nth-child(4)) .label-item { max-height: 32vh; padding: 0.5rem 0.8rem; }
  .label-desk:has(.label-cell:nth-child(4)) .label-cells { max-height: 56vh; }
}
</style>"""


def style() -> mo.Html:
    """The look of a desk. Show it once on a page."""
    return mo.Html(_STYLE)


def own_controls() -> AbstractContextManager[None]:
    """Make a form's controls and buttons inside this, so that nothing that was done to the form before reaches them.

    marimo knows a control by its number in the cell. What is typed or pressed while a save is under way would land on
    the next item's control of that number, and be saved with it unseen.
    """
    context = get_context()
    return context.provide_ui_ids(f"{context.cell_id}-{uuid4().hex[:8]}")


def desk(card: mo.Html, cells: list[mo.Html], key: str = "") -> mo.Html:
    """The item on the left, where it stays in view, and its cells on the right. A new `key` scrolls to the top."""
    template = '<div><div class="label-desk" key="{key}">{card}<div class="label-cells">{cells}</div></div></div>'
    return nb.html(template, key=key, card=card, cells=cells)


def item_card(study: Study, item: str, run: str, *, without: Collection[str] = ()) -> mo.Html:
    """What a rater may see of an item, and nothing else."""
    shown = shown_to_raters(study, [item], run).iloc[0]
    fields = [
        nb.html("<dt>{name}</dt><dd>{text}</dd>", name=name, text=text)
        for name, text in shown.items()
        if text and name not in without
    ]
    if reference := study.settings.reference.strip():
        fields.append(nb.html("<details><summary>Reference</summary><p>{text}</p></details>", text=reference))
    return nb.html('<div class="label-item"><h3>{item}</h3><dl>{fields}</dl></div>', item=item, fields=fields)


def cell(
    name: str, dimension: Dimension, *parts: Any, score: str = "", pair: Mapping[str, str] | None = None
) -> mo.Html:
    """A dimension's question, any `pair` of answers side by side, and its guide with `score` marked, above `parts`."""
    meanings = [
        nb.html('<li class="{mark}"><b>{value}</b> {text}</li>', mark=_mark(value, score), value=value, text=text)
        for value in dimension.values
        if (text := dimension.guide.get(value))
    ]
    sides = [
        nb.html('<div class="label-side"><b>{side}</b>{text}</div>', side=side, text=text)
        for side, text in (pair or {}).items()
    ]
    return nb.html(
        '<div class="label-cell" role="group" aria-label="{name}">'
        "<h4>{name} <span>{question}</span></h4>{pair}<ul>{meanings}</ul>{parts}</div>",
        name=name,
        question=dimension.question,
        pair=nb.html('<div class="label-pair">{sides}</div>', sides=sides) if sides else "",
        meanings=meanings,
        parts=list(parts),
    )


def _mark(value: str, score: str) -> str:
    return "given" if value == score else ""
