"""The command, through a real kernel."""

import json
import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import skinlab as sl
from skinlab.bundled import REPORTS
from skinlab.study.ratings import Source
from skinlab.views.render.json import to_json
from skinlab.workflow.labelling.freezing import freeze
from tests.importing.tools import grade, promptfoo, result, task

ODD = '<img src=x>"&$1$ **b** {{7*7}}'
RELEASED = Path(__file__).with_name("released-template.ipynb")


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_the_template_has_parameters_and_no_outputs():
    notebook = nbformat.read(REPORTS / "report.ipynb", as_version=4)
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in notebook.cells) == 1
    assert not any(cell.get("outputs") for cell in notebook.cells)


def test_the_bundled_study_renders_to_three_files_that_agree(command, skincare_report, monkeypatch):
    stale = Path("jupyter/kernels/python3")
    stale.mkdir(parents=True)
    (stale / "kernel.json").write_text('{"argv": ["no-such-python"], "display_name": "old", "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").resolve()))
    before = files(sl.Study.open().path)
    done = command("report")
    assert (done.exit_code, done.stderr) == (0, "")
    assert files(sl.Study.open().path) == before
    html, notebook, figures = (
        Path(f"skinlab-report/report.{kind}").read_text("utf-8") for kind in ("html", "ipynb", "json")
    )
    assert json.loads(figures) == json.loads(to_json(skincare_report))
    assert not re.search(r"<script|https?:|url\(", html)
    page = BeautifulSoup(html, "html.parser")
    assert page.h1.text in done.stdout
    assert len(page.select("figure.wide svg")) == len(page.select("figure.narrow svg")) >= 8
    assert all(page.find(id=link["href"][1:]) for link in page.select("a") if link["href"] != "#")
    assert "image/svg+xml" in notebook
    assert '"stderr"' not in notebook
    assert not page.main.select("details") and len(page.select("#appendix details")) >= 10


def test_an_analysts_template_renders_every_frozen_quarter_and_text_stays_text(command, make_study):
    quoted = json.dumps(ODD)
    study = make_study(
        f'name = {quoted}\nnoun = {quoted}\n[current]\nquarter = "2026Q1"\n[gate]\ntarget = 0.9\n'
        f"[dimensions.{quoted}]\nvalues = [{quoted}, 'b']\ncostly = [['b', {quoted}]]\n"
    )
    ids = [f"{ODD}{at}" for at in range(8)]
    study.save("items.csv", pd.DataFrame({"item": ids, "text": ids}))
    kinds = {"1": "system", "2": "human", "3": "human", "4": "judge", "5": "judge", "6": "anchor"}
    for name, kind in kinds.items():
        values = [ODD, "b"] * 4 if kind in ("human", "anchor") else [ODD] * 7 + ["b"]
        rows = pd.DataFrame({"item": ids, "dimension": ODD, "value": values, "reason": ODD, "cause": ODD})
        study.add_ratings(Source(name=name + ODD, kind=kind), rows)
    freeze(study, why=ODD, who=ODD)

    assert command("report", "--copy-template", "mine.ipynb").exit_code == 0
    notebook = nbformat.read(RELEASED, as_version=4)  # A copy that was made with version 0.1.0 still works.
    notebook.cells[1].source += '\nreader = "nobody"'
    chart = 'import altair as alt\nalt.Chart(report.spending, title=f"For {reader}").mark_bar().encode(x="items")'
    notebook.cells[4:4] = [nbformat.v4.new_markdown_cell("## Our own <i>part</i>"), nbformat.v4.new_code_cell(chart)]
    nbformat.write(notebook, "mine.ipynb")
    done = command(
        "report", study.path, "--all-quarters", "--template", "mine.ipynb", "-p", "reader", "Kim", "--out", "{o}"
    )
    assert done.exit_code == 0, done.output
    page = BeautifulSoup(Path("{o}/2026Q1/report.html").read_text("utf-8"), "html.parser")
    assert not page.select("img, script, strong, h2 i")
    assert ODD in page.title.text
    assert ODD in page.select_one(".case").text
    assert any(ODD in label.text for label in page.select("svg text"))
    assert "Our own <i>part</i>" in page.text
    assert "For Kim" in page.text
    assert "papermill" not in page.text


def test_an_error_inside_the_kernel_is_a_plain_message(command):
    done = command("report", "-p", "quartr", "2026Q3")
    assert done.exit_code == 2
    assert done.output == "The report has no parameter quartr. It has study, quarter, run, judge.\n"
    assert not Path("skinlab-report").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "is not a study"),
        (["--quarter", "1999Q1"], "has no quarter 1999Q1"),
        (["shopping", "--all-quarters"], "no frozen quarter"),
        (["--all-quarters", "--quarter", "2026Q3"], "not both"),
        (["-p", "quarter", "2026Q3"], "--quarter"),
        (["--template", "notes.txt"], "not a Jupyter notebook"),
        (["--template", "bare.ipynb"], 'no cell tagged "parameters"'),
        (["--template", "report.ipynb", "--out", "."], "overwrite its template"),
        (["--copy-template", "notes.txt"], "exists"),
        (["--out", "notes.txt"], "notes.txt"),
        (["--run", "nothing"], 'no run "nothing"'),
        (["--judge", "nobody"], 'no judge "nobody"'),
        (["--judge", "judge-v1", "--judge", "judge-v2"], "one --judge"),
        (["shopping", "--cut", "0.5"], "how to read a file"),
        (["notes.txt", "--quarter", "2026Q3"], "Only a study has quarters"),
        (["--template", RELEASED, "--run", "2026Q3-a"], 'Add run = "" to its parameters cell'),
    ],
)
def test_bad_input_exits_2(command, words, message):
    Path("notes.txt").write_text("mine")
    nbformat.write(nbformat.v4.new_notebook(), "bare.ipynb")
    done = command("report", *words)
    assert done.exit_code == 2
    assert message in done.stderr
    assert Path("notes.txt").read_text() == "mine"


def test_a_kernel_that_dies_is_a_plain_message(command):
    cells = [nbformat.v4.new_code_cell(code) for code in ('study = quarter = ""', "import os; os._exit(1)")]
    cells[0].metadata["tags"] = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "dies.ipynb")
    done = command("report", "--template", "dies.ipynb")
    assert done.exit_code == 2
    assert "too little memory" in done.stderr
    assert not Path("skinlab-report").exists()


def test_two_tools_exports_need_no_study(command):
    """People fail every third answer. The grader passes a third of those, and agrees on the rest."""
    tasks = []
    tests = []
    for at in range(45):
        label = result("right", choices=["pass" if at % 3 else "fail"])
        tasks.append(task(at + 1, {"question": f"Question {at}?", "answer": f"Answer {at}."}, (1, label), (2, label)))
        verdict = grade("llm-rubric", bool(at % 3 or at % 9 == 0), "Seems so.")
        tests.append(({"question": f"Question {at}?"}, f"Answer {at}.", verdict))
    Path("people.json").write_text(json.dumps(tasks))
    Path("eval.json").write_text(json.dumps(promptfoo(*reversed(tests))))
    done = command("report", "people.json", "eval.json")
    assert done.exit_code == 0, done.output
    assert done.stdout.endswith("skinlab init my-study --from people.json --from eval.json\n")
    overall = json.loads(Path("skinlab-report/report.json").read_text("utf-8"))["calibration"]["overall"]
    assert (overall["counts"]["exact"], overall["counts"]["n"]) == (40, 45)
    assert overall["kappa"]["value"] == pytest.approx(8 / 11)
    assert "Seems so." in Path("skinlab-report/report.html").read_text("utf-8")
