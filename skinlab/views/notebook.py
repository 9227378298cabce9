"""What every notebook shares: the study, the page's head, and safe ways to show text, tables and problems."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import marimo as mo
import pandas as pd
from markupsafe import Markup

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.table import to_csv
from skinlab.views.blocks import Block
from skinlab.views.lab import STUDY_VARIABLE, Notebook, notebooks
from skinlab.views.render import marimo
from skinlab.views.render.marimo import caption as caption

_LOADED: dict[Path, tuple[object, Study]] = {}  # each study, after the state of its files when it was read
_ONE_READER = Lock()  # a second page waits for the first one's reading, and shares it
# Only a frame may run a script. This one hands its script to the page, once, so that it outlasts the frame.
_FRAME = """<script type="text/plain" id="lab-script">{script}</script>
<script>
if (!parent.document.getElementById("lab-script")) {{
  const {{id, text}} = document.getElementById("lab-script");
  parent.document.head.append(Object.assign(parent.document.createElement("script"), {{id, text, type: "module"}}));
}}
</script>""".format(script=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))


def current_study() -> Study:
    """The lab's study as it is on disk now. While its files stay the same, pages share it and its results."""
    with explained():
        return reread(Study.open(os.environ.get(STUDY_VARIABLE)))


def reread(study: Study) -> Study:
    """This study as it is on disk now, even if another tab has since turned the lab to another study."""
    with explained(), _ONE_READER:
        stats = {name: (study.path / name).stat() for name in study.store.names()}
        files = {name: (stat.st_mtime_ns, stat.st_size, stat.st_ino) for name, stat in stats.items()}
        earlier_files, earlier = _LOADED.get(study.path, (None, study))
        if earlier_files != files:
            _LOADED[study.path] = (files, _loaded(earlier.reopened()))
        return _LOADED[study.path][1]


def switch_study(study: Study) -> None:
    """From now on, every page of this lab opens this study."""
    os.environ[STUDY_VARIABLE] = str(study.path)
    _LOADED.clear()


def _loaded(study: Study) -> Study:
    """Reading everything now reports a damaged file once, at the top of the page."""
    _ = study.parts, study.log, study.run(), study.judge(), [study.ratings(name) for name in study.sources]
    return study


def html(template: str, /, **values: Any) -> mo.Html:
    """HTML with `{name}` filled in. A value stays text, unless it is a marimo element or `Markup`."""
    return mo.Html(str(Markup(template).format(**{name: _markup(value) for name, value in values.items()})))


def prose(template: str, /, **values: Any) -> mo.Html:
    """Markdown with `{name}` filled in afterwards, so that nothing in a study is read as Markdown, HTML or LaTeX."""
    return html(mo.md(template).text, **values)


def _markup(value: Any) -> Any:
    if isinstance(value, list):
        return Markup("").join(map(_markup, value))
    return Markup(value.text) if isinstance(value, mo.Html) else value


def show(*blocks: Block) -> mo.Html:
    """Blocks of a view, such as `blocks.Case`, as a cell's output."""
    return marimo.render(blocks)


def note(content: Any, kind: str = "finding") -> mo.Html:
    """A sentence set apart: a "finding", "good", "warn", "bad" or "lacks". Text stays text."""
    return html('<div class="lab-note {kind}">{content}</div>', kind=kind, content=content)


def needs(present: object, lack: str, command: str = "") -> None:
    """Unless `present`, stop this cell and all that use it, saying what the study lacks and what adds it."""
    if not present:
        mo.stop(True, note([lack, html("<pre>{command}</pre>", command=command) if command else ""], "lacks"))


def lacks_a_cut() -> mo.Html:
    """What stands in the place of figures that a judge on its own scale does not have."""
    text = (
        "This judge scores on a scale of its own. {fit} finds the cut that turns its scores into the people's values."
    )
    return note(html(text, fit=link("fit")), "lacks")


@contextmanager
def explained() -> Iterator[None]:
    """Stop the cell with the message of a SkinlabError raised inside, in place of a traceback."""
    try:
        yield
    except (SkinlabError, OSError) as error:
        needs(False, str(error))


def warned(action: str, warning: Any, *controls: Any) -> mo.Html:
    """Controls that do what cannot be undone, folded away with their warning. `action` is what the fold is called."""
    template = '<details class="lab-warned"><summary>{action}</summary>{inside}</details>'
    return html(template, action=action, inside=stack(note(warning, "warn"), row(*controls)))


def address(notebook: Notebook) -> str:
    """Where a link to a notebook leads, in the app or in marimo's editor."""
    return f"?file={notebook.file.name}" if mo.app_meta().mode == "edit" else notebook.address


def link(name: str, text: str = "") -> mo.Html:
    """A link to the notebook of this name, such as "ceiling"."""
    target = next((address(notebook) for notebook in notebooks() if notebook.name == name), "/")
    return html('<a href="{target}" target="_self">{text}</a>', target=target, text=text or name.capitalize())


def header(study: Study, file: str) -> mo.Html:
    """The top of a page: navigation, the study's name and marks, and the question in the notebook's docstring."""
    here = Path(file)
    pages = notebooks(here.parent)
    links = [
        html(
            '<a href="{target}" target="_self" title="{question}" class="{state}">{name}</a>',
            target=address(page),
            question=page.question,
            state="here" if page.file == here else "",
            name=page.name.capitalize(),
        )
        for page in pages
    ]
    marks = {"simulated": study.settings.simulated, "frozen": study.frozen}
    page = next((page for page in pages if page.file == here), Notebook(here, here.stem, here.stem, ""))
    return html(
        '<header class="lab-head"><nav><b>skinlab</b>{links}</nav><p class="study">{name} · {quarter}{marks}</p>'
        '<h1>{page.question}</h1><p class="summary">{page.summary}</p><div hidden>{script}</div></header>',
        script=mo.iframe(_FRAME),
        links=links,
        name=study.name,
        quarter=study.quarter,
        marks=[html('<span class="lab-mark">{mark}</span>', mark=mark) for mark, holds in marks.items() if holds],
        page=page,
    )


def table(frame: pd.DataFrame, **options: Any) -> mo.ui.table:
    """A table to page through. marimo's own export is off, as a spreadsheet would run its formulas: use `download`."""
    usual: dict[str, Any] = {"selection": None, "show_column_summaries": False, "show_data_types": False}
    return mo.ui.table(frame.reset_index(drop=frame.index.name is None), show_download=False, **usual | options)


def download(frame: pd.DataFrame | Callable[[], pd.DataFrame], filename: str, label: str = "Download") -> mo.Html:
    """A button that saves a table as CSV. The file is made on the click, and so is the table if given as a function."""
    return mo.download(
        lambda: to_csv(frame() if callable(frame) else frame), filename=filename, mimetype="text/csv", label=label
    )


def row(*controls: Any) -> mo.Html:
    """Controls or buttons side by side, wrapping when the page is narrow."""
    return mo.hstack(list(controls), justify="start", align="center", wrap=True, gap=1.25)


def stack(*parts: Any) -> mo.Html:
    """Parts one under another, without the empty ones. Text stays text, and a chart is fitted to the page."""
    shown = [part for part in parts if part is not None and not (isinstance(part, str) and not part)]
    return mo.vstack(list(map(_block, shown)), gap=0.9)


def _block(part: Any) -> Any:
    if isinstance(part, Markup):
        return mo.Html(str(part))
    if isinstance(part, str):
        return html('<p class="lab-text">{text}</p>', text=part)
    is_chart = type(part).__module__.startswith("altair.")
    return marimo.figure(part) if is_chart else part


def choice(label: str, options: Iterable[str] | dict[str, Any], first: Any = None) -> mo.ui.dropdown:
    """A dropdown that starts at the value `first`, or else at the top. A dict maps what is shown to its value."""
    named = options if isinstance(options, dict) else {option: option for option in options}
    start = next((name for name, value in named.items() if value == first), next(iter(named)))
    return mo.ui.dropdown(named, value=start, label=label)
