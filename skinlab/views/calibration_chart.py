"""A judge's kappa on each dimension, as a picture."""

from typing import Any

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.ceiling import Ceiling
from skinlab.analysis.permission import GRANTS, Permission, Shortfall
from skinlab.study.settings import Thresholds
from skinlab.text import shortened
from skinlab.views.ceiling import with_overall
from skinlab.views.figures import STATISTICS, permission_labels
from skinlab.views.interval_chart import ALL, estimates, interval_chart
from skinlab.views.phrases import named, on_dimensions
from skinlab.views.theme import GOOD, MUTED, UNSURE, Label, styled

REVIEWED = Label("A person reviews", UNSURE)  # good enough, yet not allowed to work alone


def chart(result: Calibration, ceiling: Ceiling | None = None) -> Any:
    """Its kappa on each dimension against the thresholds, and beside it the people's own if a ceiling is given."""
    if result.overall.shortfall == Shortfall.NO_CUT:
        return _ranking_chart(result)
    limits = result.thresholds
    overall = result.overall
    rows = result.dimensions.sort_values("kappa", ascending=False, kind="stable")
    if len(rows) > 1:
        top = {"dimension": ALL, "permission": result.permission.value, "n": overall.counts.n, "unattended": True}
        rows = pd.concat([pd.DataFrame([top | overall.kappa.columns("kappa", "")]), rows])
    labels = permission_labels(rows["permission"], rows["n"])
    is_reviewed = (rows["permission"].isin(GRANTS) & ~rows["unattended"]).tolist()
    labels = [REVIEWED if reviewed else label for label, reviewed in zip(labels, is_reviewed, strict=True)]
    rows = rows[["dimension", "kappa", "low", "high"]].rename(columns={"dimension": "label", "kappa": "value"})
    rows = rows.assign(note=[label.name for label in labels], colour=[label.colour for label in labels])
    how_to_read = f"Dots: {shortened(result.judge)} against the people, with 95% intervals. {dashed(limits)}"
    if ceiling and ceiling.overall.people.n and ceiling.reviews == result.reviews:
        people = estimates(with_overall(ceiling), "people").assign(beside=True, of_people=True, colour=MUTED, note="")
        rows = pd.concat([rows.assign(beside=False, of_people=False), people])
        how_to_read += " Diamonds: one person against another, which is a harder test than matching their joint answer."
    if overall.applies:
        how_to_read += (
            " Cases where either says “does not apply” are not drawn. Their own kappa counts towards the permission "
            "too."
        )
    picture = interval_chart(rows, lines=[limits.supervised, limits.gate])
    return styled(picture, _chart_title(result), how_to_read)


def dashed(limits: Thresholds) -> str:
    """What the two thresholds in a chart mean."""
    return f"Dashed: {limits.supervised:.2f} to work alone, {limits.gate:.2f} to decide what ships."


def _ranking_chart(result: Calibration) -> Any:
    rows = result.ranking.rename(columns={"dimension": "label"})
    rows = rows.assign(colour=GOOD, note=rows["statistic"].map(STATISTICS))
    picture = interval_chart(rows, axis="How well its scores order the people's labels (1 is perfect)")
    return styled(picture, "The judge scores on a scale of its own, so it has no kappa yet", "With 95% intervals.")


def _chart_title(result: Calibration) -> str:
    rows = result.dimensions.sort_values("kappa", kind="stable")
    needed = result.thresholds.supervised
    weak = rows["dimension"][rows["permission"] == Permission.UNRELIABLE]
    above = int((rows["kappa"] >= needed).sum())
    if rows["kappa"].isna().all():
        return "The judge's kappa could not be measured"
    if result.permission == Permission.UNRELIABLE and weak.empty:
        return "The judge is unreliable over all"
    if result.permission == Permission.UNRELIABLE and len(weak) < len(rows):
        return f"The judge is unreliable over all, and on {named(weak)} in particular"
    if len(weak):
        return f"The judge is unreliable {on_dimensions(weak, len(rows))}"
    if len(rows) == 1:
        return f"The judge's kappa looks {'at or above' if above else 'below'} {needed:.2f}"
    return f"The judge's kappa looks {needed:.2f} or better on {above} of {len(rows)} dimensions"
