"""Blocks in a marimo notebook: HTML, with charts that stay live."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import marimo as mo
from markupsafe import Markup

from skinlab.views import blocks as b
from skinlab.views.render import html
from skinlab.views.theme import untitled

ROOM_FOR_LABELS = 260  # beside a plot, in pixels
# In SVG, a chart's text stays sharp on any screen, and can be found and read aloud.
EMBEDDING = {"embedOptions": {"renderer": "svg", "actions": False}}


def render(blocks: Iterable[b.Block]) -> mo.Html:
    """Blocks, one under another."""
    parts: list[Any] = []
    for is_chart, neighbours in groupby(filter(None, blocks), lambda block: isinstance(block, b.Chart)):
        if is_chart:
            parts += [figure(block.draw()) for block in neighbours if isinstance(block, b.Chart)]
        else:
            parts.append(mo.Html(str(html.page(neighbours, with_style=True))))
    return mo.vstack(parts, gap=0.6)


def figure(chart: Any) -> mo.Html:
    """An Altair chart that fits the page: its title wraps, and its plot narrows on a phone, or else scrolls."""
    plot, *_ = untitled(chart)
    width = getattr(plot, "width", None)
    if not isinstance(width, int):
        return mo.vstack([caption(chart), mo.as_html(_Plot(plot)).style(overflow_x="auto")], gap=0.3)
    plot = plot.properties(width="container", autosize={"type": "fit-x", "contains": "padding"})
    fitted = mo.as_html(_Plot(plot)).style(max_width=f"{width + ROOM_FOR_LABELS}px")
    return mo.vstack([caption(chart), fitted], gap=0.3)


@dataclass(frozen=True)
class _Plot:
    """A chart as marimo takes it, without the check against Vega's schema, which would slow every slider."""

    chart: Any

    def _mime_(self) -> tuple[str, str]:
        from altair import VEGA_VERSION

        spec = self.chart.to_dict(validate=False) | {"usermeta": EMBEDDING}
        return f"application/vnd.vegalite.v{VEGA_VERSION}+json", json.dumps(spec, default=str)


def caption(chart: Any) -> mo.Html:
    """The title that `theme.styled` gave a chart, as text."""
    _, finding, how_to_read = untitled(chart)
    return mo.Html(str(Markup('<p class="lab-caption"><b>{}</b><small>{}</small></p>').format(finding, how_to_read)))
