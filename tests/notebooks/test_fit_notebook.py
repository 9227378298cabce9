"""The Fit notebook, from a judge that falls short to a queue."""

import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import skinlab as sl
from tests.notebooks.conftest import PHONE

STORE = "Store the fit, and check it on the test set"


def test_from_members_to_a_queue_on_a_phone(lab):
    lab.page.set_viewport_size(PHONE)
    page = lab.open("fit", "summaries")
    expect(page.get_by_text("Combines 2 judges")).to_be_visible()
    with lab.rerun():
        page.get_by_role("checkbox").nth(1).press("Space")
    expect(page.get_by_text("harsh has kappa")).to_be_visible()
    assert lab.slide_to_both_ends() == 1
    assert "fitted" not in lab.study().sources

    lab.reload()
    expect(page.get_by_text("harsh has kappa")).to_be_visible()
    lab.double_click(STORE)
    expect(page.get_by_text("The final answers have a kappa of at least 0.7")).to_be_visible()
    assert lab.study().sources["fitted"].details["fit"]["members"] == ["harsh"]
    assert len(lab.study().events("triage")) == 1
    assert 0 < len(lab.download("Download the queue")) < 800
    assert {"people", "judge", "waiting"} <= set(lab.download("Download the final answers")["by"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_label("Rater").fill("mira")
    with lab.rerun():
        page.get_by_label("Name of the fit").fill("another")
    expect(page.get_by_label("Rater")).to_have_value("mira")
    with page.expect_download() as workbook:
        page.get_by_text("that rater's workbook").click()
    assert b"mira" in zipfile.ZipFile(workbook.value.path()).read("xl/sharedStrings.xml")


def test_a_judge_with_scores_gets_from_a_new_study_to_a_queue(lab, tmp_path):
    scores = np.linspace(0, 1, 300).round(3)
    labels = np.where(np.arange(300) % 3, np.where(scores > 0.4, "pass", "fail"), "")
    frame = pd.DataFrame({"item": range(300), "ana": labels, "gpt": scores})
    study = sl.init(tmp_path / "scored", frame, judges=["gpt"]).study

    page = lab.open("disagreements", study)
    with lab.loading():
        page.locator(".lab-note").get_by_role("link", name="Fit").click()
    lab.shows("cannot be undone")
    lab.double_click("Split the labels")
    lab.press(STORE)
    expect(page.get_by_text("The final answers have a kappa of at least 0.7")).to_be_visible()
