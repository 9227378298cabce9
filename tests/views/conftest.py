import pytest
from bs4 import BeautifulSoup

import skinlab as sl
from skinlab.views import report as sections
from skinlab.views.theme import svg

PARTS = (
    "gate safety anchors reconciliation quality calibration judges disagreements ceiling trends rubric cost provenance"
)


@pytest.fixture(scope="session")
def skincare_report():
    return sl.report_figures(sl.Study.open("skincare"))


@pytest.fixture
def read():
    """Some sections of a study's report, by default all, as a parsed page. Charts are drawn only on request."""

    def parsed(study, *names, charts=False):
        report = sl.report_figures(study) if isinstance(study, sl.Study) else study
        parts = [getattr(sections, name)(report) for name in names or ["first_page", *PARTS.split()]]
        blocks = [block for part in parts for block in part.blocks]
        html = "".join(str(block) if isinstance(block, str) else svg(block) if charts else "" for block in blocks)
        page = BeautifulSoup(html, "html.parser")
        for style in page("style"):
            style.decompose()
        return page

    return parsed
