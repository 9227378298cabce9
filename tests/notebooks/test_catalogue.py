from playwright.sync_api import expect

from skinlab.skincare.routines import Profile
from skinlab.skincare.screening import Match
from skinlab.views.catalogue_page import highlighted
from skinlab.workflow.catalogue import recommend


def test_marks_leave_the_text_as_it_was():
    matches = [Match("", "", "text", *span) for span in ((4, 15), (11, 19), (4, 10))]
    assert highlighted("<b> Lactic Acid <i> & co", matches) == (
        "&lt;b&gt; <mark>Lactic</mark><mark> Acid</mark><mark> &lt;i&gt;</mark> &amp; co"
    )


def test_findings_queue_and_routine(lab):
    page = lab.open("catalogue", "skincare")
    expect(page.locator(".lab-card").first.locator("mark").last).to_contain_text("Acid")
    assert lab.download("Download the queue")["why"].iloc[0] == "breaks a safety rule"
    page.get_by_role("checkbox").first.click()
    expect(page.get_by_text("A routine for dry skin, sensitive.")).to_be_visible()
    offered = recommend(lab.study(), Profile("dry", sensitive=True)).shortlist["name"]
    expect(page.locator(".lab-routine summary")).to_contain_text(offered.tolist())
