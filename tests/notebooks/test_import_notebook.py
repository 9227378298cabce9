"""The Import page, as someone with files of their own uses it."""

import json

from playwright.sync_api import expect

import skinlab as sl
from skinlab.views.import_form import in_the_forms_words
from tests.importing.tools import grade, promptfoo, result, task

ROWS = [f"n{n},{'ab'[n % 2]},{'ab'[n % 5 == 0]},{'ab'[n % 3 == 0]},{'ab'[n % 7 == 0]}" for n in range(30)]
LABELS = "\n".join(["Reviewer;Ana;", "item,mira,otto,<b>aisle</b>,helper", *ROWS])


def drop(page, **files):
    uploads = [
        {"name": name.replace("_", "."), "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in files.items()
    ]
    with page.expect_file_chooser() as chooser:
        page.locator("marimo-file [tabindex='0']").first.press("Enter")
    chooser.value.set_files(uploads)


def control(page, name):
    return page.get_by_role("group", name=name, exact=True)


def test_a_file_is_corrected_and_becomes_the_labs_study(lab, tmp_path):
    page = lab.open("import", "invoices")
    drop(page, labels_csv=LABELS)
    expect(page.get_by_text("No rater is marked as a judge")).to_be_visible()
    page.get_by_label("Folder").fill(str(tmp_path))
    page.keyboard.type("/mine", delay=30)
    page.get_by_text("Correct how it is read").click()
    control(page, "helper").locator("select").select_option("A judge's labels")
    control(page, "<b>aisle</b>").locator("select").select_option("Describes the item")
    control(page, "Scale, lowest first").locator("input").fill("b, a")
    lab.press("Make the study")
    lab.shows("A correction above is not applied")
    lab.reload()
    lab.shows("You dropped labels.csv earlier")
    page.get_by_role("button", name="Read it this way").click()
    expect(page.get_by_text("No rater is marked as a judge")).to_have_count(0)
    expect(control(page, "helper").locator("select")).to_have_value("A judge's labels")
    expect(control(page, "Scale, lowest first").locator("input")).to_have_value("b, a")

    with lab.second_tab() as other:
        other.open("judge").get_by_label("Instructions").fill("About invoices.")
        lab.double_click("Make the study")
        expect(page.get_by_text("Made the study mine")).to_be_visible()
        lab.folder = tmp_path / "mine"  # which the tests after this one must fill
        other.press("Save the draft")
        assert other.study().settings.judge["instructions"] == "About invoices."
    expect(page.locator(".lab-head .study")).to_contain_text("mine")
    expect(page.get_by_text("already a study")).to_have_count(0)
    study = sl.Study.open(tmp_path / "mine")
    assert "instructions" not in study.settings.judge
    assert {source.rater: source.kind for source in study.sources.values()} == {
        "mira": "human",
        "otto": "human",
        "helper": "judge",
    }
    assert [dimension.values for dimension in study.settings.dimensions.values()] == [("b", "a")]

    page.locator(".lab-note").get_by_role("link", name="Disagreements").click()
    expect(page.locator(".lab-head a.here")).to_have_text("Disagreements")
    expect(page.locator(".lab-head .study")).to_contain_text("mine")


def test_a_question_is_answered_with_a_button_and_a_shape_with_a_dropdown(lab):
    page = lab.open("import", "invoices")
    drop(page, labels_csv="item,rater,value\n1,ann,a\n1,ann,b\n1,ben,b\n2,ann,a\n2,ben,a\n3,ann,b\n3,ben,b\n")
    page.locator(".import-choice", has_text="last label").get_by_role("button").click()
    expect(page.get_by_role("button", name="Make the study", exact=True)).to_be_visible()

    questions = [{"question": f"Why {n}?"} for n in range(4)]
    people = [task(n, data, (1, result("right", choices=["Yes"]))) for n, data in enumerate(questions)]
    run = promptfoo(*[(data, "So.", grade("llm-rubric", n > 0)) for n, data in enumerate(questions)])
    drop(page, people_json=json.dumps(people), run_json=json.dumps(run))
    expect(page.get_by_text("Matched 4 items of run.json by their text")).to_be_visible()

    drop(page, bare_csv="\n".join(["item,ann,ben", *(f"{n},{n % 2},{n % 3 % 2}" for n in range(30))]))
    lab.shows("30 items")
    page.get_by_text("Correct how it is read").click()
    control(page, "First row").locator("select").select_option("Holds labels too")
    lab.press("Read it this way")
    lab.shows("column 1")

    rows = [f"w{n % 2},t{n // 2},{n % 3 % 2},u{n // 2},{n % 5 % 2}" for n in range(30)]
    drop(page, pages_csv="\n".join(["rater,item1,label1,item2,label2", *rows]))
    lab.shows("pages.csv")
    page.locator(".import-form").evaluate("fold => fold.open = true")
    control(page, "Each row is").locator("select").select_option("Several items")
    lab.press("Read it this way")
    lab.shows("30 items")


def test_a_message_names_controls_and_no_options():
    message = 'Declare "a--b" with --scale, or use --field.'
    assert in_the_forms_words(message) == 'Declare "a--b" with “Scale, lowest first”, or use “Describes the item”.'
    assert in_the_forms_words("There are 9 groups. To turn that off, add --group none.") == "There are 9 groups."
