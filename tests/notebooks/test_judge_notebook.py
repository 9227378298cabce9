import os

import pytest
from playwright.sync_api import expect

import skinlab as sl
from skinlab.llm import tuning
from tests.llm.server import PROXIES, SWITCHES, Server, refusal, said


@pytest.fixture
def keyed(lab, model_service):
    """The Judge notebook on a fresh copy of shopping, with its `service`."""
    model_service.always, model_service.script, model_service.requests, model_service.delay = None, {}, [], 0
    lab.service = model_service
    lab.open("judge", "shopping")
    lab.shows("This draft will be stored as")
    return lab


def press(page, name):
    page.get_by_role("button", name=name).click()


def shows(page, text):
    page.get_by_text(text).first.wait_for()


def size(study, part):
    return (study.parts == part).sum()


def test_without_a_key_it_works_on_the_stored_versions_and_a_double_click_promotes_once(lab):
    page = lab.open("judge", "skincare")
    shows(page, '"judge-v3" is better than "judge-v2"')
    page.get_by_label("Model").fill("openai/gpt-4o-mini")
    page.get_by_label("Model").blur()
    shows(page, "Set OPENAI_API_KEY")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_disabled()

    # A case that is picked from a search is the one that is shown, and saving the draft leaves it there.
    lab.choose("against", "accepting everything")
    page.locator("marimo-table").first.get_by_placeholder("Search").fill("P069")
    expect(page.locator("marimo-table").first.get_by_text("P631")).to_have_count(0)
    page.locator("marimo-table").first.get_by_role("checkbox").last.click()
    expect(page.locator(".case b").first).to_contain_text("P069")
    lab.press("Save the draft")
    shows(page, "Saved under [judge]")
    expect(page.get_by_label("against")).to_have_value("accepting everything")

    before = lab.study()
    examples = size(before, "fewshot")
    item = "P069"
    page.locator("textarea").first.fill("Typed, and not saved.")
    lab.double_click("Make it an example")
    shows(page, f"The examples now include {item}")
    expect(page.locator("textarea").first).to_have_value("Typed, and not saved.")
    press(page, "Save the draft")
    shows(page, "Saved under [judge]")
    study = lab.study()
    assert (size(study, "fewshot"), study.settings.judge["examples"][-1]) == (examples + 1, item)

    expect(page.get_by_role("button", name="Replace the draft")).to_be_hidden()
    page.get_by_text("Edit from this version").dblclick()
    page.get_by_text("Edit from this version").click()
    shows(page, "A draft that you have never run is then lost")
    expect(page.locator("textarea").first).to_have_value("Typed, and not saved.")
    lab.press("Replace the draft")
    expect(page.locator("textarea").first).to_have_value(before.settings.judge["instructions"])


def test_a_version_shows_its_own_runs_answer_and_reason(run_notebook, tmp_path):
    study = sl.init(tmp_path / "study", "shopping").study
    rows = study.table("ratings/judge-on-v2.csv", ["item"])
    is_changed = (rows["item"] == study.parts.index[study.parts == "dev"][0]) & (rows["dimension"] == "factuality")
    study.save("ratings/judge-on-v2.csv", rows.assign(value=rows["value"].mask(is_changed, "2")))
    _, names = run_notebook("judge", study)
    assert len(names["wrong"]) == 1
    [case] = names["case"].itertuples()
    assert names["version"].value == "judge-on-v2"
    assert names["found"].shown.loc[case.Index, "output"] == study.outputs("v2")[case.item]
    assert "judge-on-v2 (judge)" in names["case_card"].text
    assert names["comparison"].earlier == "accept everything"


def test_only_a_button_spends_money_or_a_look_and_typed_words_stay(keyed):
    page, service, study = keyed.page, keyed.service, keyed.study()
    dev, test, looks = size(study, "dev"), size(study, "test"), len(study.events("test_look"))
    assert service.requests == []
    page.locator("textarea").first.fill("Check <b>every</b> price: $5/$6.")
    service.delay = 0.05
    keyed.double_click("Run on dev")
    shows(page, f"{dev} of {dev} items done")
    assert "Check <b>every</b> price: $5/$6." in str(service.requests[0]["systemInstruction"])
    shows(page, '"judge-v2" is worse than')
    assert (len(service.requests), len(keyed.study().events("test_look"))) == (dev, looks)

    page.locator("textarea").first.fill("The next idea.")
    press(page, "Measure on test")
    press(page, "Make it the study's judge")
    shows(page, "Reports and the gate now use judge-v2")
    shows(page, "The judge cannot be trusted")
    expect(page.get_by_role("button", name="on test")).to_have_count(0)
    expect(page.locator("textarea").first).to_have_value("The next idea.")
    study = keyed.study()
    assert (len(service.requests), len(study.events("test_look")), study.judge()) == (dev + test, looks + 1, "judge-v2")


def test_failures_show_their_cause_and_the_test_can_be_finished(keyed):
    page, service = keyed.page, keyed.service
    page.get_by_label("Model").fill("")
    press(page, "Save the draft")
    shows(page, "Name the judge's model")
    page.get_by_label("Model").fill("gemini-3.5-flash-lite")
    page.get_by_label("Model").blur()
    for reply, cause in [
        (refusal(400, "INVALID_ARGUMENT", "Thinking is not supported."), "400: Thinking is not supported."),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "The prompt was blocked (SAFETY)."),
        (said("Sure!"), "it is not one whole JSON object"),
        (None, "0 errors"),
    ]:
        service.always = reply
        press(page, "Run on dev")
        shows(page, cause)

    service.always = said("", "SAFETY")
    press(page, "Measure on test")
    shows(page, "blocked or broken off")
    service.always, service.script = None, {"": [said("{")] * 2}
    press(page, "Measure on test")
    press(page, "Finish measuring on test")
    shows(page, f"{size(keyed.study(), 'test') - 2} needed no call")
    expect(page.get_by_role("button", name="on test")).to_have_count(0)


def test_a_hung_job_can_be_stopped_even_after_a_reload(keyed):
    page, dev = keyed.page, size(keyed.study(), "dev")
    keyed.service.script = {"": ["hang"] * 2}
    press(page, "Run on dev")
    shows(page, f"{dev - 2} of {dev} calls")
    page.reload()
    press(page, "Stop, and keep what came")
    shows(page, f"{dev - 2} of {dev} items done")
    assert keyed.study().ratings("judge-v2")["item"].nunique() == dev - 2

    page.get_by_label("Version").select_option("judge-v2")
    shows(page, "stopped tuning judge-v2")
    keyed.service.script = {"": ["hang"] * 2}
    press(page, "Run on dev")
    shows(page, "0 of 2 calls")
    press(page, "Measure on test")
    shows(page, "A judge is still running")
    press(page, "Stop, and keep what came")
    expect(page.locator(".judge-job")).to_have_count(0)


def test_a_second_tab_loses_nothing_and_a_new_meaning_says_first_what_it_costs(lab):
    page = lab.open("judge", "shopping")
    shows(page, "This draft will be stored as")
    study = lab.study()
    item = study.parts.index[study.parts == "dev"][0]
    sl.promote(study, item)
    with study.editing() as settings:
        settings["judge"]["instructions"] = "From the first tab."
    page.locator("textarea").first.fill("From the second tab.")
    press(page, "Save the draft")
    shows(page, 'perhaps in another tab, to "From the first tab."')
    press(page, "Save the draft")
    shows(page, "Saved under [judge]")
    saved = lab.study().settings.judge
    assert (saved["instructions"], saved["examples"][-1]) == ("From the second tab.", item)

    lab.choose("Or reword the guide of", "tone")
    page.get_by_label("Did the meaning change?").select_option(index=2)
    shows(page, "No word of tone has changed")
    page.get_by_role("group", name="Question").get_by_role("textbox").fill("Is it polite?")
    shows(page, "ratings of tone will go stale")
    lab.double_click("Save the guide")
    expect(page.get_by_text("will go stale")).to_have_count(0)
    assert lab.study().dimensions["tone"].version == 2


def test_editing_with_no_disagreement_raises_nothing_and_survives_a_reload(lab, make_study, rate):
    study = make_study("[dimensions.fit]\nvalues = [1, 2]\n")
    rate(study, "person", "human", [1, 2] * 5)
    rate(study, "model", "judge", [1, 2] * 5)
    page = lab.open("judge", study)
    with lab.rerun():
        page.locator("textarea").first.fill("Be fair.")
    lab.reload()
    press(page, "Save the draft")
    shows(page, "Saved under [judge]")
    assert lab.study().settings.judge["instructions"] == "Be fair."


def test_a_judge_can_be_measured_again_on_a_new_test_part(run_notebook, tmp_path, monkeypatch):
    study = sl.init(tmp_path / "study", "skincare").study
    with Server() as service:
        for name in [name for name in os.environ if name.upper().startswith(SWITCHES + PROXIES)]:
            monkeypatch.delenv(name)
        for name, value in service.environment.items():
            monkeypatch.setenv(name, value)
        sl.judge(study, "new", part="test")
    tuning.adopt(study, "new")
    sl.reveal(study, "new", why="to learn from it")
    sl.retire(study, why="it was read")
    _, names = run_notebook("judge", study)
    assert (names["is_measured"], "Measure on test" in names["measure"].text) == (False, True)
