"""A part of the report, as a notebook shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import groupby
from typing import Any

from markupsafe import Markup

from skinlab.views import blocks as b
from skinlab.views.render import html
from skinlab.views.rendering import APPENDIX
from skinlab.views.theme import untitled, wide_and_narrow
from skinlab.workflow.quarterly.figures import Report

Writer = Callable[[Report], Iterator[Any]]
# Under this key, the metadata of a picture holds another for narrow screens. The page's frame reads it.
NARROW = "skinlab_narrow"


@dataclass(frozen=True)
class Section:
    """What a manager reads, and the detail behind it, which the page moves to its appendix.

    A part of `blocks` is a block, `Markup` or an Altair chart. Charts become pictures, which need no script.
    """

    blocks: list[Any]
    appendix: list[tuple[str, b.Folded]]  # each with its id on the page

    def outputs(self) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
        """The section as a notebook's outputs, each with its metadata."""
        parts = _drawn(self.blocks)
        for is_text, neighbours in groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                yield _html(*neighbours), {}
            else:
                yield from map(_picture, neighbours)
        for name, folded in self.appendix:
            inside = [part if isinstance(part, str) else _figure(part) for part in _drawn(folded.blocks)]
            details = Markup('<details><summary>{}</summary><div id="{}">{}</div></details>')
            yield _html(details.format(folded.title, name, html.NOTHING.join(inside))), {APPENDIX: True}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        for data, metadata in self.outputs():
            display(data, metadata=metadata, raw=True)


def section(
    title: str | Callable[[Report], str], *, about: str = ""
) -> Callable[[Writer], Callable[[Report], Section]]:
    """Head what a function yields with a title and what it is about. If it yields nothing, there is no section.

    A `blocks.Folded` that it yields goes to the appendix, and the section links to it.
    """

    def headed(write: Writer) -> Callable[[Report], Section]:
        @wraps(write)
        def shown(report: Report) -> Section:
            name = write.__name__
            parts = [part for part in write(report) if not isinstance(part, b.Block) or part]
            main = [part for part in parts if not isinstance(part, b.Folded)]
            folded = [part for part in parts if isinstance(part, b.Folded)]
            appendix = [(f"{name}-{number}", part) for number, part in enumerate(folded, 1)]
            if not main:
                return Section([], appendix)
            asked = title(report) if callable(title) else title
            head = Markup('<h2 id="{}">{} <small>{}</small></h2>').format(name, asked, _tag(report, about))
            return Section([head, *main, *_links(appendix)], appendix)

        return shown

    return headed


def lacking(text: str) -> b.Note:
    """What stands in the place of something that the study cannot measure."""
    return b.Note(f"Not measured. {text}", b.Tone.LACKS)


def _tag(report: Report, about: str) -> str:
    words = [f"About {about}"] if about else []
    if report.simulated:
        words.append("simulated")
    return " · ".join(words)


def _links(appendix: list[tuple[str, b.Folded]]) -> list[Markup]:
    if not appendix:
        return []
    links = (Markup('<a href="#{}">{}</a>').format(name, folded.title) for name, folded in appendix)
    return [Markup('<p class="aside more">In the appendix: {}</p>').format(Markup(" · ").join(links))]


def _drawn(parts: Sequence[Any]) -> list[Any]:
    """Each part as HTML or as a chart."""
    prose = " ".join(part.text for part in parts if isinstance(part, b.Paragraph | b.Heading))
    drawn: list[Any] = []
    for part in parts:
        if isinstance(part, b.Chart):
            drawn += _captioned(part.draw(), prose)
        elif isinstance(part, b.Block):
            drawn.append(html.render([part]))
        elif part is not None:
            drawn.append(part)
    return drawn


def _captioned(chart: Any, prose: str) -> list[Any]:
    """A chart's title becomes a caption, which a narrow page can wrap. It does not repeat the prose beside it."""
    plot, finding, how_to_read = untitled(chart)
    if not finding:
        return [plot]
    caption = Markup('<p class="caption"><b>{}</b> <small>{}</small></p>')
    return [caption.format("" if finding in prose else finding, how_to_read), plot]


def _picture(chart: Any) -> tuple[dict[str, str], dict[str, Any]]:
    wide, narrow = wide_and_narrow(chart)
    return {"image/svg+xml": wide}, {NARROW: narrow} if narrow else {}


def _figure(chart: Any) -> Markup:
    wide, narrow = map(Markup, wide_and_narrow(chart))
    if not narrow:
        return Markup("<figure>{}</figure>").format(wide)
    return Markup('<figure class="wide">{}</figure><figure class="narrow">{}</figure>').format(wide, narrow)


def _html(*parts: str) -> dict[str, str]:
    """MathJax must not read a price as a formula."""
    whole = Markup('<div class="skinlab tex2jax_ignore mathjax_ignore">{}</div>')
    return {"text/html": str(whole.format(html.NOTHING.join(parts)))}
