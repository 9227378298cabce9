"""The front page, and what all pages share."""

import pytest
from playwright.sync_api import expect

from skinlab.importing.starting import init
from skinlab.study.folder import Study
from skinlab.views import notebook as nb
from skinlab.views import plan as plan_view
from skinlab.views.lab import STUDY_VARIABLE, notebooks
from skinlab.views.plain_page import PlainPage
from skinlab.workflow.quarterly.tasks import next_steps

ODD = "<img src=x> $5/$6 {a}"


def test_the_front_page_follows_the_study_and_works_by_keyboard_on_a_phone(lab, tmp_path):
    study = init(tmp_path, "shopping").study
    with study.editing() as settings:
        settings["name"] = ODD
    lab.page.set_viewport_size({"width": 390, "height": 600})
    page = lab.open("start", study)
    expect(page.locator(".lab-guide b")).to_have_text([notebook.question for notebook in notebooks()[1:]])
    expect(page.get_by_text("Next step.")).to_be_visible()
    expect(page.locator(".lab-head .study")).to_contain_text(ODD)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("End")
    expect(page.locator(".lab-guide a").last).to_be_in_viewport()

    lab.study().save("log.jsonl", "{not json")
    page.reload()
    expect(page.get_by_text("log.jsonl, row 1, is damaged")).to_be_visible()


def test_the_front_page_needs_nothing_of_marimos_front_end(run_notebook):
    page, _ = run_notebook("start", "summaries")
    assert "Next step." in page and "<marimo-" not in page


def test_a_fault_on_the_front_page_is_shown_and_logged(tmp_path, capsys):
    (tmp_path / "00_start.py").write_text("raise ValueError('the cause')")
    assert "could not be made" in "".join(PlainPage(*notebooks(tmp_path)).parts())
    assert "the cause" in capsys.readouterr().err


@pytest.mark.parametrize(
    "raters, cells, expected",
    [
        ("ann,bob", "{0},{0}", ["judge"]),
        ("ann,bob", "{0},{1}", ["ceiling", "judge"]),
        ("ann,judge", "{0},{0}", ["partition", "label"]),
        ("ann,bob,judge", "{0},{0},{1}", ["disagreements"]),
    ],
)
def test_the_next_step_follows_the_study(tmp_path, raters, cells, expected):
    rows = [f"{n},{cells.format(n % 2, n // 2 % 2)}" for n in range(60)]
    (tmp_path / "labels.csv").write_text("\n".join([f"item,{raters}", *rows]))
    study = init(tmp_path / "study", tmp_path / "labels.csv").study
    plan = next_steps(study)
    assert [plan_view.notebook(task, plan) for task in plan.tasks] == expected


def test_pages_share_the_study_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv(STUDY_VARIABLE, str(init(tmp_path, "shopping").study.path))
    assert nb.current_study() is nb.current_study()
    Study.open(tmp_path).record("noted")
    assert nb.current_study().events("noted")


def test_prose_keeps_values_as_text():
    page = nb.prose("**Said:** {text}", text="*a* <b> $5/$6 ![](x) {y}").text
    assert "<strong>Said:</strong> *a* &lt;b&gt; $5/$6 ![](x) {y}" in page
