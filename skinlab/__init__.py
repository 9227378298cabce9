"""Find out whether an LLM judge can be trusted. Names load on first use, so importing is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ("SkinlabError", "TableError"),
    "stats": (
        "Estimate",
        "ac1",
        "agreement",
        "cases_to_tell_apart",
        "icc",
        "kappa_difference",
        "alpha",
        "alt_test",
        "cases_for_budget",
        "cases_for_margin",
        "fleiss",
        "kappa",
        "mcc",
        "proportion",
    ),
    "study.folder": ("Study",),
    "study.shapes": ("Layout",),
    "study.key": ("outcomes",),
    "study.sampling": ("sample", "retire"),
    "study.splits": ("split", "move"),
    "study.adjudication": ("agenda", "decide", "labelling_guide"),
    "study.guide": ("edit_guide",),
    "study.freezing": ("freeze",),
    "analysis.carry": ("carry",),
    "workflow.labelling": ("write_sheets",),
    "workflow.revealing": ("reveal",),
    "analysis.calibration": ("calibration",),
    "analysis.ceiling": ("ceiling",),
    "analysis.comparison": ("compare_judges", "repeatability"),
    "analysis.summary": ("side_by_side", "summary"),
    "llm.replies": ("Reply",),
    "workflow.asking": ("estimate_cost", "judge_item", "prompt_for"),
    "workflow.models": ("judge", "score"),
    "workflow.catalogue": (
        "audit_routines",
        "check_pages",
        "judge_by_rules",
        "lint_run",
        "recommend",
        "screen_file",
        "waive",
    ),
    "skincare.routines": ("Profile",),
    "workflow.tuning": ("promote",),
    "workflow.agreeing": ("agree",),
    "analysis.drift": ("drift",),
    "analysis.rate": ("catalogue_rate",),
    "workflow.gate": ("gate", "reconcile", "waive_check"),
    "workflow.importing": ("import_table",),
    "workflow.report": ("report_figures",),
    "views.rendering": ("render_report",),
    "workflow.starting": ("init",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'skinlab' has no attribute {name!r}")
    return getattr(import_module(f"skinlab.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
