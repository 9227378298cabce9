"""One `skinlab lab` server and one tab of headless Chromium for all the tests of the notebooks.

A tab that has compiled marimo's scripts opens a page in half the time of a new one, so the tests take turns in it.
"""

import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from skinlab.bundled import GOLDEN, STUDIES
from skinlab.study.folder import Study
from skinlab.study.table import read_table
from skinlab.views.lab import STUDY_VARIABLE, notebooks
from tests.llm.server import PROXIES, SWITCHES, Server

PATIENCE_MS = 60_000
DESKTOP = {"width": 1366, "height": 800}
PHONE = {"width": 390, "height": 800}
CELL_RAISED = '"outcome":{"kind":"failed"'
expect.set_options(timeout=PATIENCE_MS)


def _notebook(name):
    return next(notebook for notebook in notebooks() if notebook.name == name)


@cache
def _app(name):
    return runpy.run_path(str(_notebook(name).file))["app"]


@pytest.fixture
def run_notebook(monkeypatch):
    """Run a notebook with no browser, on a study or a bundled one's name. Gives its HTML and its variables."""
    import marimo as mo

    def run(name, study):
        monkeypatch.setenv(STUDY_VARIABLE, str(study.path if isinstance(study, Study) else study))
        outputs, variables = _app(name).run()
        return "".join(mo.as_html(output).text for output in outputs if output is not None), variables

    return run


class Served(NamedTuple):
    address: str
    folder: Path
    token: str


@pytest.fixture(scope="session")
def model_service():
    with Server() as service:
        yield service


@pytest.fixture(scope="session")
def server(tmp_path_factory, model_service):
    """The app, on a study of its own. Its calls to a model go to a loopback server, and it has no key for OpenAI."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text('format = 1\n[dimensions.label]\nvalues = ["yes", "no"]\n')
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(SWITCHES + PROXIES)}
    environment |= {name: value for name, value in model_service.environment.items() if "OPENAI" not in name}
    command = [Path(sys.executable).with_name("skinlab"), "lab", folder, "--headless"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        address, token = re.search(r"(http://[\d.:]+)/\?token=(\S+)", process.stdout.readline()).groups()
        yield Served(address, folder, token)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=20) == 0
        finally:
            process.kill()


class Lab:
    """The app as a user has it: `open` a notebook on a fresh copy of a study, and `study()` to see what it saved."""

    def __init__(self, page, address, folder):
        self.page, self.address, self.folder = page, address, folder
        self.faults = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("websocket", self._watch)
        page.on("request", lambda request: self._check(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    def _check(self, url):
        if not url.startswith((self.address, self.address.replace("http", "ws"), "data:", "blob:", "about:")):
            self.faults.append(f"a request for {url}")

    def _watch(self, socket):
        self._check(socket.url)
        self.socket = socket
        socket.on("framereceived", lambda frame: CELL_RAISED in str(frame) and self.faults.append(frame))

    def rerun(self):
        """`with lab.rerun():` waits until the cells that an action sets off have run."""
        return self.socket.expect_event("framereceived", lambda frame: '"op":"completed-run"' in str(frame))

    @contextmanager
    def loading(self):
        """`with lab.loading():` waits until the notebook that an action leads to has run."""
        with self.page.expect_websocket():
            yield
        with self.rerun():
            pass

    def shows(self, text):
        """Wait for these words."""
        self.page.get_by_text(text).first.wait_for()

    def button(self, words):
        return self.page.locator("marimo-button button", has_text=words)

    def press(self, button):
        with self.rerun():
            self.button(button).click()

    def choose(self, label, option):
        with self.rerun():
            self.page.get_by_label(label, exact=True).select_option(option)

    def double_click(self, button):
        """The second click comes only when the first has had its effect, which is when it can do most harm."""
        self.press(button)
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)

    def reload(self):
        with self.loading():
            self.page.reload()

    @contextmanager
    def second_tab(self):
        tab = Lab(self.page.context.new_page(), self.address, self.folder)
        yield tab
        tab.page.close()
        self.faults += tab.faults

    def slide_to_both_ends(self):
        """Move every slider to its top, then every one to its bottom. Gives their number."""
        sliders = self.page.get_by_role("slider").all()
        for key, limit in (("End", "aria-valuemax"), ("Home", "aria-valuemin")):
            for slider in sliders:
                if slider.get_attribute("aria-valuenow") != slider.get_attribute(limit):
                    with self.rerun():
                        slider.press(key)
        return len(sliders)

    def download(self, label):
        """Press a download button, and read its table."""
        with self.page.expect_download() as started:
            self.page.get_by_text(label).click()
        return read_table(started.value.suggested_filename, data=started.value.path().read_bytes()).cells

    def open(self, name, study=None):
        """`study` is a bundled study's name, a folder or a Study. None keeps the one that is there."""
        if study is not None:
            # The old folder is set aside whole: the lab forgets what was typed only for a folder that is new.
            self.folder.rename(Path(tempfile.mkdtemp(dir=self.folder.parent), "earlier"))
            shutil.copytree(GOLDEN / study if study in STUDIES else getattr(study, "path", study), self.folder)
        if name == "start":
            self.page.goto(self.address)
        else:
            with self.loading():
                self.page.goto(self.address + _notebook(name).address, wait_until="commit")
        self.page.locator(".lab-head, .lab-note").first.wait_for()
        return self.page

    def study(self):
        return Study.open(self.folder)


@pytest.fixture(scope="session")
def window(server, tmp_path_factory):
    """A browser that has visited the printed address once. With a profile on disk, it keeps its compiled scripts."""
    program = shutil.which("chromium")
    if not program:
        (pytest.fail if os.environ.get("SKINLAB_REQUIRE_BROWSER") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"), executable_path=program, chromium_sandbox=os.geteuid() != 0
        )
        assert context.request.get(f"{server.address}/?token={server.token}", timeout=PATIENCE_MS).ok
        yield context


@pytest.fixture(scope="session")
def _tab(window, server):
    return Lab(window.pages[0], server.address, server.folder)


@pytest.fixture
def lab(_tab):
    """A page on the app. The test fails if it asks for anything from elsewhere, or if a cell raises."""
    _tab.faults.clear()
    _tab.page.set_viewport_size(DESKTOP)
    yield _tab
    assert not _tab.faults
