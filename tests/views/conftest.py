import pytest
from bs4 import BeautifulSoup

import skinlab as sl
from skinlab.views import report as sections
from skinlab.views.rendering import APPENDIX
from skinlab.views.report import layout

PARTS = """gate safety anchors reconciliation quality calibration triage judges disagreements ceiling trends rubric cost
provenance"""


@pytest.fixture(scope="session")
def skincare_report():
    return sl.report_figures(sl.Study.open("skincare"))


@pytest.fixture
def read(monkeypatch):
    """Some sections of a study's report, by default all, as a parsed page. Charts are drawn only on request."""

    def parsed(study, *names, charts=False, appendix=True):
        report = sl.report_figures(study) if isinstance(study, sl.Study) else study
        parts = [getattr(sections, name)(report) for name in names or ["first_page", *PARTS.split()]]
        with monkeypatch.context() as patch:
            if not charts:
                patch.setattr(layout, "wide_and_narrow", lambda chart: ("<svg></svg>", ""))
            outputs = [output for part in parts for output in part.outputs()]
        html = "".join("".join(data.values()) for data, metadata in outputs if appendix or APPENDIX not in metadata)
        page = BeautifulSoup(html, "html.parser")
        for style in page("style"):
            style.decompose()
        return page

    return parsed
