"""The report's view, and the sections of its notebook. Each takes the `Report`, and shows itself in a cell."""

import ast
import json
from itertools import pairwise

from skinlab.errors import SkinlabError
from skinlab.startup import collect_seldom, skip_unused_imports
from skinlab.text import listed
from skinlab.views.render.json import to_json
from skinlab.views.rendering import FIGURES
from skinlab.views.report.front import brief, first_page, full, title
from skinlab.views.report.headline import decision
from skinlab.views.report.layout import Section, section
from skinlab.views.report.raters import calibration, ceiling, disagreements, judges, triage
from skinlab.views.report.record import cost, provenance, rubric, trends
from skinlab.views.report.system import anchors, gate, quality, reconciliation, safety
from skinlab.workflow.quarterly.figures import Report

__all__ = [
    "Section",
    "anchors",
    "begin",
    "brief",
    "calibration",
    "ceiling",
    "cost",
    "disagreements",
    "figures",
    "first_page",
    "full",
    "gate",
    "judges",
    "provenance",
    "quality",
    "reconciliation",
    "rubric",
    "safety",
    "section",
    "trends",
    "triage",
]


def begin() -> None:
    """Make this kernel's charts pictures, and refuse an unknown parameter, of which papermill would only warn."""
    collect_seldom()
    skip_unused_imports()
    import altair as alt
    from IPython.core.getipython import get_ipython

    alt.renderers.enable("svg")
    for declared, injected in pairwise(shell.user_ns["In"] if (shell := get_ipython()) else ()):
        if injected.startswith("# Parameters\n") and declared:
            known = _assigned(declared)
            if unknown := [name for name in _assigned(injected) if name not in known]:
                raise SkinlabError(f"The report has no parameter {listed(unknown)}. It has {listed(known)}.")


def _assigned(code: str) -> list[str]:
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def figures(report: Report) -> None:
    """Leave the figures in the notebook as JSON, from where `skinlab report` saves them."""
    from IPython.display import display

    about = {"title": title(report), "decision": decision(report).text}
    if report.simulated:
        about["decision"] += " (simulated data)"
    display({"application/json": json.loads(to_json(report))}, metadata={FIGURES: about}, raw=True)
