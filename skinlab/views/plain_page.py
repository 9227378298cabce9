"""A notebook that has no controls, sent as plain HTML. A browser takes two seconds to start marimo's front end."""

import math
import os
import re
import runpy
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock

import marimo as mo
from markupsafe import Markup

from skinlab.bundled import NOTEBOOKS
from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.views import notebook as nb
from skinlab.views.lab import STUDY_VARIABLE, Notebook

MARIMO_FILES = Path(mo.__file__).with_name("_static")

# The classes are those that marimo puts around its cells, so that all pages line up.
_TOP = Markup("""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name} · skinlab</title>{styles}
<style>{css} main > * {{ padding: 1rem; }}</style>
<body class="light light-theme"><div id="App">
<div class="px-1 sm:px-16 md:px-20 xl:px-24 sm:pt-8 pb-24"><main class="m-auto max-w-(--content-width-medium)">""")
_WAITING = '<div id="waiting">{header}<p class="aside" role="status"><br>Working out the figures…</p></div>'
_READY = '<script>document.getElementById("waiting")?.remove()</script>'
_BOTTOM = "</main></div></div>"
_FAILED = "This page could not be made. The terminal in which `skinlab lab` runs has the details."


class PlainPage:
    """Each visit runs the notebook on the study as it is then."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self._one_at_a_time = Lock()
        self._prepared = ""
        self._prepared_at = -math.inf

    def prepare(self) -> None:
        """Run the notebook ahead of the first visit. A visit that comes meanwhile gets this very result."""
        with self._one_at_a_time:
            self._prepared = self._run()
            self._prepared_at = time.monotonic()

    def parts(self) -> Iterator[str]:
        """The page as it becomes ready. The links to other pages come first, since a large study takes a while."""
        asked = time.monotonic()
        marimos_page = (MARIMO_FILES / "index.html").read_text(encoding="utf-8")
        yield _TOP.format(
            name=self.notebook.name.capitalize(),
            styles=_links(marimos_page, "stylesheet", "stylesheet"),
            css=Markup((NOTEBOOKS / "lab.css").read_text(encoding="utf-8")),
        )
        with suppress(SkinlabError, OSError):  # the notebook says what is wrong
            header = nb.header(Study.open(os.environ.get(STUDY_VARIABLE)), str(self.notebook.file))
            yield _text(nb.html(_WAITING, header=header))
        yield _READY + self._content(asked) + _BOTTOM
        yield _links(marimos_page, "modulepreload", "prefetch")  # for the next page

    def _content(self, asked: float) -> str:
        with self._one_at_a_time:
            return self._prepared if asked < self._prepared_at else self._run()

    def _run(self) -> str:
        """The output of every cell."""
        try:
            outputs, _ = self._app.run()
        except Exception:
            traceback.print_exc()
            outputs = [nb.note(_FAILED, "bad")]
        return "".join(f'<div class="output">{_text(output)}</div>' for output in outputs if output is not None)

    @cached_property
    def _app(self) -> mo.App:
        app: mo.App = runpy.run_path(str(self.notebook.file))["app"]
        return app


def _text(output: object) -> str:
    """An output's HTML, without the frame whose script serves a page's controls."""
    return re.sub(r"<iframe\b.*?</iframe>", "", mo.as_html(output).text, flags=re.DOTALL)


def _links(page: str, found_as: str, linked_as: str) -> Markup:
    """Links to the files that marimo's own page has links of one kind to."""
    files = re.findall(rf'<link rel="{found_as}"[^>]* href="\.(/[^"]+)"', page)
    return Markup("").join(Markup('<link rel="{}" href="{}" crossorigin>').format(linked_as, file) for file in files)
