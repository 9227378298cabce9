"""The Ceiling notebook in a browser."""

import pytest
from playwright.sync_api import expect

import skinlab as sl
from skinlab.workflow.labelling.adjudication import decision
from tests.shop import catalogue, reviews, shop

ITEMS, TRUTH, RUN = catalogue(40)
ODD = "<img src=x> $5/$6 {a}"


@pytest.fixture
def study(tmp_path):
    study = shop(tmp_path / "shop", ITEMS, RUN)
    sl.import_table(study, reviews(RUN, TRUTH), "labels", name="ann")
    sl.import_table(study, reviews(RUN, RUN), "labels", name="bob")
    return study


def tick(page, value):
    page.get_by_role("checkbox", name=str(value), exact=True).click()


def test_it_names_the_vague_dimension_and_exports_it(lab):
    page = lab.open("ceiling", "skincare")
    expect(page.get_by_role("row").filter(has_text="Rubric problem")).to_contain_text("dullness")
    expect(page.get_by_role("row").filter(has_text="Judge problem")).to_contain_text("fine")
    assert lab.download("Download these dimensions")["dimension"].tolist() == ["dullness"]
    page.get_by_text("Run the test").click()
    expect(page.get_by_text("accepts everything")).to_be_visible()
    page.get_by_label("Judge", exact=True).select_option("(none)")
    expect(page.get_by_role("row").filter(has_text="Judge problem")).to_have_count(0)


def test_with_one_person_it_says_what_to_add(run_notebook):
    page, _ = run_notebook("ceiling", "shopping")
    assert "Have a second person rate" in page


def test_cases_are_settled_in_the_order_listed_and_can_be_corrected(lab, study):
    first, second = sl.agenda(study).query("dimension == 'oily'")["item"][:2]
    page = lab.open("ceiling", study)
    title, sentence = page.locator(".label-item h3"), page.get_by_placeholder("The sentence that settles it")
    page.get_by_label("Reword").select_option("oily")
    question = page.get_by_role("group", name="Question").get_by_role("textbox")
    question.fill("Is it matte?")
    page.get_by_label("Search").fill("OILY")
    page.keyboard.press("Tab")
    expect(page.locator(".label-cell h4")).to_contain_text("oily")
    expect(page.get_by_label("Case", exact=True)).to_be_focused()
    sentence.fill(ODD)
    tick(page, 2)
    lab.double_click("Record the decision")
    expect(page.get_by_text(f"Settled {first} on oily.")).to_be_visible()
    expect(title).to_have_text(second)
    expect(question).to_have_value("Is it matte?")
    with page.expect_download() as download:
        page.get_by_text("Download the guide").click()
    assert f"- {ODD} ({first}: 2)" in download.value.path().read_text()

    sl.decide(lab.study(), second, "oily", [0], sentence="From another tab.")
    sentence.fill("Mine.")
    tick(page, 3)
    lab.press("Record the decision")
    expect(page.get_by_text("was settled somewhere else")).to_be_visible()
    expect(title).to_have_text(second)
    expect(sentence).to_have_value("Mine.")
    assert decision(lab.study(), second, "oily") == (["0"], "From another tab.")

    lab.reload()
    expect(page.get_by_label("Search")).to_have_value("OILY")
    expect(question).to_have_value("Is it matte?")
    lab.choose("List", "Settled cases")
    expect(title).to_have_text(second)
    lab.choose("Case", f"{first} · oily")
    expect(sentence).to_have_value(ODD)
    tick(page, 1)
    record = page.get_by_role("button", name="Record the decision")
    record.press("Enter")
    expect(page.get_by_text(f"Settled {first} on oily.")).to_be_visible()
    assert decision(lab.study(), first, "oily") == (["2", "1"], ODD)
    expect(record).to_be_focused()


def test_a_changed_meaning_needs_an_edit_and_is_confirmed_with_its_cost(lab, study):
    page = lab.open("ceiling", study)
    lab.choose("Reword", "redness")
    lab.press("Save: the meaning changed")
    expect(page.get_by_text("No word of redness has changed")).to_be_visible()
    page.get_by_role("group", name="Question").get_by_role("textbox").fill("Does it soothe?")
    lab.press("Save: the meaning changed")
    expect(page.get_by_text("120 ratings of redness will go stale")).to_be_visible()
    assert lab.study().dimensions["redness"].version == 1
    lab.double_click("Yes, the meaning changed")
    expect(page.get_by_text("redness is now at version 2.")).to_be_visible()
    after = lab.study().dimensions["redness"]
    assert (after.version, after.question) == (2, "Does it soothe?")


def test_one_expert_settles_a_label_that_the_judge_doubts(lab, make_study, rate):
    study = make_study("[dimensions.a]\nvalues = [0, 1, 2, 3]\nordered = true", items=80)
    truth = [at % 4 for at in range(80)]
    rate(study, "ann", "human", [3, *truth[1:]])
    sl.move(study, ["i0"], "dev", why="To tune on")
    sl.split(study)
    rate(study, "judge", "judge", truth)
    page = lab.open("ceiling", study)
    expect(page.locator(".label-item h3")).to_have_text("i0")
    page.get_by_placeholder("The sentence that settles it").fill("A slip.")
    tick(page, 0)
    lab.press("Record the decision")
    expect(page.get_by_text("Settled i0 on a.")).to_be_visible()
    assert decision(lab.study(), "i0", "a") == (["0"], "A slip.")
