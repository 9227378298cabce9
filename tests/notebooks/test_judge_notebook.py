import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

import skinlab as sl
from tests.llm.server import KEY, PROXIES, SWITCHES, Server


def test_without_a_key_it_works_on_the_stored_versions(lab):
    page = lab.open("judge", "skincare")
    expect(page.get_by_text('"judge-v3" is better than "judge-v2"')).to_be_visible()
    expect(page.get_by_role("button", name="Run on dev")).to_be_disabled()
    expect(page.get_by_text("Set GEMINI_API_KEY")).to_be_visible()
    item = page.locator(".judge-case h3").inner_text().partition(",")[0]
    assert lab.study().parts[item] == "dev"
    page.get_by_role("button", name="Make it an example").click()
    expect(page.get_by_text(f"{item} is now an example")).to_be_visible()
    assert (lab.study().parts[item], lab.study().settings.judge["examples"][-1]) == ("fewshot", item)


def test_only_a_button_spends_money_or_a_look(window, tmp_path):
    folder = sl.init(tmp_path / "study", "shopping").study.path
    dev, test = ((sl.Study.open(folder).parts == part).sum() for part in ("dev", "test"))
    looks = len(sl.Study.open(folder).events("test_look"))
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(SWITCHES + PROXIES)}
    command = [Path(sys.executable).with_name("skinlab"), "lab", folder, "--headless"]
    with Server() as gemini, window.new_page() as page:
        environment |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": gemini.url}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as app:
            try:
                page.set_default_timeout(60_000)
                page.goto(re.search(r"http://[\d.:]+", app.stdout.readline())[0] + "/judge/")
                expect(page.get_by_text("This draft will be stored as")).to_be_visible()
                assert gemini.requests == []
                page.locator("textarea").first.fill("Check <b>every</b> price: $5/$6.")
                page.get_by_role("button", name="Run on dev").click()
                expect(page.get_by_text(f"{dev} of {dev} items done")).to_be_visible()
                assert "Check <b>every</b> price: $5/$6." in str(gemini.requests[0]["systemInstruction"])
                expect(page.get_by_text('"judge-v2" is worse than')).to_be_visible()
                assert (len(gemini.requests), len(sl.Study.open(folder).events("test_look"))) == (dev, looks)

                page.get_by_role("button", name="Measure on test").click()
                page.get_by_role("button", name="Make it the study's judge").click()
                expect(page.get_by_text("Reports and the gate now use judge-v2")).to_be_visible()
                expect(page.get_by_text("The judge cannot be trusted")).to_be_visible()
                expect(page.get_by_role("button", name="Measure on test")).to_have_count(0)
            finally:
                app.terminate()
    study = sl.Study.open(folder)
    assert (len(gemini.requests), len(study.events("test_look")), study.judge()) == (dev + test, looks + 1, "judge-v2")
