import runpy

from playwright.sync_api import expect

from skinlab.skincare.routines import Profile
from skinlab.skincare.screening import Match
from skinlab.views.lab import notebooks
from skinlab.workflow.catalogue import recommend


def test_marks_leave_the_text_as_it_was():
    notebook = next(notebook for notebook in notebooks() if notebook.name == "catalogue")
    highlighted = runpy.run_path(str(notebook.file))["highlighted"]
    matches = [Match("", "", "text", *span) for span in ((4, 15), (11, 19), (4, 10))]
    assert highlighted("<b> Lactic Acid <i> & co", matches).text == (
        "&lt;b&gt; <mark>Lactic</mark><mark> Acid</mark><mark> &lt;i&gt;</mark> &amp; co"
    )


def test_findings_queue_and_routine_with_choices_that_outlast_a_change_of_run_and_a_reload(lab):
    page = lab.open("catalogue", "skincare")
    expect(page.locator(".lab-card").first.locator("mark").last).to_contain_text("Acid")
    assert "safety rule" in lab.download("Download the queue")["why"].iloc[0]
    run, rule = page.get_by_role("combobox").nth(0), page.get_by_role("combobox").nth(1)
    with lab.rerun():
        rule.select_option("strong aha for redness (1)")
    page.get_by_text("Pregnant (no retinoids)").click()
    expect(page.get_by_text("For pregnancy it leaves out retinoids")).to_be_visible()

    with lab.rerun():
        run.select_option("2026Q3-a")
    expect(page.get_by_text("2026Q3-a: ")).to_be_visible()
    lab.reload()
    lab.shows("2026Q3-a: ")
    assert rule.input_value().startswith("strong aha for redness")
    offered = recommend(lab.study(), Profile("dry", pregnant=True), run="2026Q3-a").shortlist["name"]
    expect(page.locator(".lab-routine summary")).to_contain_text(offered.tolist())
    expect(page.get_by_text("A routine for dry skin, pregnant.")).to_be_visible()
