"""Time every notebook in headless Chromium: opening it, and from a click or a key to the last change on screen.

Name the studies to take: a bundled one, a folder (it is copied), a number of products for a larger copy of skincare,
or summeval, which needs SKINLAB_REFERENCE_DATA. The browser is running already, with nothing in its cache. `--first`
times only Start and Label.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from skinlab.importing.layout import Layout
from skinlab.importing.starting import init
from skinlab.study.folder import Study
from skinlab.views.lab import notebooks
from tests.benchmarks.bench_commands import SKINLAB, grow

STUDIES = ("skincare", "summaries", "50000")
REPEATS = 3
LABELS = 9
PATIENCE_MS = 120_000
READING_MS = 2_000  # on Start, before the next page is opened
SUMMEVAL_JUDGES = ("gemini_flash", "gemini_pro", "gpt-4o", "gpt-4o-mini", "llama-31", "mistral-v03")
# Notes when the user last acted, and when a change to text or a chart was last painted, also inside marimo's shadow
# roots. `busy` holds from a request until marimo says that the cells have run. marimo may hide a page that is drawn.
CLOCK = """
window.acted = window.changed = 0;
window.busy = location.pathname !== "/";
let isDue = false;
const painted = () => { isDue = false; changed = performance.now(); };
const touch = () => { if (!isDue) requestAnimationFrame(() => setTimeout(painted)); isDue = true; };
const watch = root => new MutationObserver(touch).observe(root, {subtree: true, childList: true, characterData: true});
const attach = Element.prototype.attachShadow, write = CanvasRenderingContext2D.prototype.fillText, ask = fetch;
Element.prototype.attachShadow = function (init) { const root = attach.call(this, init); watch(root); return root; };
CanvasRenderingContext2D.prototype.fillText = function (...text) { touch(); write.apply(this, text); };
window.fetch = (to, ...rest) => { busy ||= /set_ui_element_value/.test(to.url ?? to); return ask(to, ...rest); };
window.WebSocket = class extends WebSocket {
  constructor(...options) {
    super(...options);
    this.addEventListener("message", (event) => { busy &&= !event.data.includes('"op":"completed-run"'); });
  }
};
watch(document);
const look = setInterval(() => {
  const head = document.querySelector(".lab-head");
  window.isShown = head?.checkVisibility({visibilityProperty: true, opacityProperty: true});
  if (isShown) { touch(); clearInterval(look); }
}, 20);
for (const kind of ["keydown", "pointerdown", "input"]) addEventListener(kind, () => acted = performance.now(), true);
"""
QUIET = "() => window.isShown && !busy && performance.now() - Math.max(changed, acted) > 700"


class NotOfferedError(Exception):
    """This study's page has no such control, or nothing else to choose in it."""


def offered(control):
    if not control.count():
        raise NotOfferedError
    return control.first


def slide(label):
    def act(page):
        offered(page.locator(f'marimo-slider[data-label*="{label}"]').get_by_role("slider")).press("ArrowRight")

    return act


def choose(label):
    def act(page):
        dropdown = offered(page.get_by_label(label, exact=True))
        options, chosen = dropdown.evaluate("list => [[...list.options].map(option => option.value), list.value]")
        options = [option for option in options if option != "--"]
        if len(options) < 2:
            raise NotOfferedError
        dropdown.select_option(options[options.index(chosen) - 1 if chosen in options else 0])

    return act


def press(words):
    return lambda page: offered(page.get_by_text(words)).click()


def click_matrix(page):
    offered(page.locator("marimo-vega canvas")).click(position={"x": 135, "y": 95})


def drop_file(page):
    rows = "".join(f"i{at},{at % 3},{at % 4 % 3},{at % 5 % 3}\n" for at in range(1_000))
    file = {"name": f"{time.time_ns()}.csv", "mimeType": "text/csv", "buffer": f"item,ann,bob,judge\n{rows}".encode()}
    page.locator("input[type=file]").first.set_input_files(file)


def draw_items(page):
    size = offered(page.get_by_label("New items"))
    size.fill("5")
    size.blur()
    elapsed(page)
    press("Draw them")(page)


def save_label(page):
    """Give every question its first answer, and press Enter on Save."""
    for question in page.locator(".label-cell").all():
        offered(question.get_by_role("radio")).click()
    elapsed(page)
    before = page.locator(".label-item h3").inner_text()
    page.locator(".label-save button").first.press("Enter")
    elapsed(page)
    assert f"Saved {before}" in page.locator(".label-progress").inner_text()


ACTIONS = {
    "import": {"read a file of 1,000 rows": drop_file},
    "kappa": {"move a slider": lambda page: page.get_by_role("slider").nth(1).press("ArrowRight")},
    "disagreements": {"click the matrix": click_matrix, "compare another source": choose("Compare")},
    "fit": {"move along the curve": slide("To people")},
    "sizing": {"move a slider": slide("Pass rate"), "another judge": choose("Judge")},
    "ceiling": {"another dimension": choose("Dimension"), "another judge": choose("Judge")},
    "partition": {"balance on another column": choose("Balance on"), "draw five more items": draw_items},
    "label": {"save a label": save_label, "skip an item": press("Skip for now")},
    "judge": {"another version": choose("Version")},
    "catalogue": {"another customer": choose("Skin"), "another run": choose("Run")},
    "gate": {"move a slider": slide("Target"), "another candidate": choose("Candidate")},
}
WRITING = ("partition", "label")  # they come last, since the page after a write reads the study afresh


def elapsed(page):
    page.wait_for_function(QUIET, polling=100)
    return page.evaluate("changed - acted")


def report(study, name, action, times):
    figures = f"{statistics.median(times):8,.0f}{max(times):8,.0f}"
    print(f"{study:12}{name:15}{action:28}{figures}", flush=True)


@contextmanager
def started(browser, folder):
    """A page on a new lab, and the milliseconds from starting the command until all of Start was on screen."""
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(CLOCK)
    began = time.time()
    with subprocess.Popen([SKINLAB, "lab", folder, "--headless"], stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.wait_for_selector(".lab-guide")
            elapsed(page)
            yield page, page.evaluate("performance.timeOrigin + changed") - began * 1_000
        finally:
            page.close()
            server.terminate()


def visit(page, study, name):
    page.goto(page.evaluate("location.origin") + f"/{name}/?name=Benchmark")
    report(study, name, "open", [elapsed(page)])
    for action, act in ACTIONS[name].items():
        times = []
        try:
            for _ in range(LABELS if act is save_label else REPEATS):
                act(page)
                times.append(elapsed(page))
        except NotOfferedError:
            continue
        report(study, name, action, times)


def measure(browser, study, folder, names):
    firsts = []
    for turn in range(1, REPEATS + 1):
        with started(browser, folder) as (page, first):
            firsts.append(first)
            if turn == REPEATS:
                report(study, "start", "from the command", firsts)
                page.wait_for_timeout(READING_MS)
                for name in sorted(names, key=lambda name: name in WRITING):
                    visit(page, study, name)


def made(study, folder):
    if study.isdigit():
        return grow(folder, int(study))
    if study == "summeval":
        labels = Path(os.environ["SKINLAB_REFERENCE_DATA"], "labels", "summeval.csv")
        return init(folder, labels, layout=Layout(judges=SUMMEVAL_JUDGES)).study
    if Path(study).is_dir():
        return Study.open(shutil.copytree(study, folder))
    return init(folder, study).study


def main(*words):
    names = ["label"] if "--first" in words else [notebook.name for notebook in notebooks()[1:]]
    print(f"{'study':12}{'notebook':15}{'ms':28}{'median':>8}{'worst':>8}")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        for study in [word for word in words if word != "--first"] or STUDIES:
            name = Path(study).name
            measure(browser, name, made(study, Path(scratch, name)).path, names)


if __name__ == "__main__":
    main(*sys.argv[1:])
