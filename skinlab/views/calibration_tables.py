"""A judge's counts and kappas as tables: over all, on each dimension, and on each slice."""

import math
from typing import Any

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.permission import Figures, Shortfall
from skinlab.text import plural, shortened
from skinlab.views import blocks as b
from skinlab.views.figures import STATISTICS, count_columns, kappa_name, lost_columns, permission_labels
from skinlab.views.theme import Label


def overall_table(result: Calibration, permission: Label) -> b.Table:
    """Its counts and coefficients over all dimensions, and on the pass rule."""
    overall = result.overall
    rows = _figure_rows(overall, result.unit)
    if len(result.dimensions) == 1:
        rows["MCC"] = _mcc(result.dimensions["mcc"].iloc[0])
    if result.pass_rule and result.pass_rule.counts.n:
        on_pass_rule = _figure_rows(result.pass_rule, result.noun)
        rows |= {f"{name} (pass rule)": figure for name, figure in on_pass_rule.items()}
    rows["Permission"] = permission
    return b.table({"Against the people": rows.keys(), shortened(result.judge): rows.values()})


def _figure_rows(figures: Figures, unit: str) -> dict[str, Any]:
    tally = figures.counts
    rows: dict[str, Any] = {}
    if tally.bad is not None and tally.good is not None:
        rows[f"Bad {plural(unit)} caught"] = b.OutOf(tally.caught or 0, tally.bad)
        rows[f"Good {plural(unit)} wrongly flagged"] = b.OutOf(tally.false_alarms or 0, tally.good)
    else:
        rows["Same answer"] = b.OutOf(tally.exact, tally.n)
        near_misses = {"Within one": tally.within_one, "Too high": tally.too_high, "Too low": tally.too_low}
        rows |= {name: b.OutOf(count, tally.n) for name, count in near_misses.items() if count is not None}
    kappas = {kappa_name(figures): figures.kappa, "Plain kappa": figures.plain, "Kappa on “applies”": figures.applies}
    return rows | {name: b.Interval(kappa.value, kappa.low, kappa.high) for name, kappa in kappas.items() if kappa}


def _mcc(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:z.2f}"


def table(result: Calibration) -> b.Table:
    """Its counts, coefficients and permission on each dimension."""
    rows = result.dimensions
    if result.overall.shortfall == Shortfall.NO_CUT:
        return _ranking_table(result.ranking)
    columns = {
        "Dimension": rows["dimension"].mask(rows["safety"], rows["dimension"] + " (safety)"),
        **count_columns(rows),
        kappa_name(result.overall): b.intervals(rows, "kappa", ""),
    }
    if result.overall.plain:
        columns["Plain kappa"] = b.intervals(rows, "plain")
    if result.overall.applies:
        columns["Kappa on “applies”"] = b.intervals(rows, "applies")
    columns["MCC"] = map(_mcc, rows["mcc"])
    labels = permission_labels(rows["permission"], rows["n"])
    return b.table(columns | lost_columns(rows) | {"Permission": labels})


def _ranking_table(rows: pd.DataFrame) -> b.Table:
    return b.table(
        {
            "Dimension": rows["dimension"],
            "Compared": rows["n"],
            "High scores mean": rows["towards"],
            "Measure": rows["statistic"].map(STATISTICS),
            "Value": b.intervals(rows, "value", ""),
        }
    )


def slices(result: Calibration) -> list[b.Block]:
    """The figures for each value of the column that was asked for."""
    rows = result.slices
    if rows is None:
        return []
    heading = b.Heading(f"By {shortened(result.by)}")
    if rows.empty:
        return [heading, b.paragraph("Slices leave out the test set, and the judge has no other answer to compare.")]
    columns = {
        "Slice": rows["slice"].replace("", "(none)"),
        "Items": rows["items"],
        **count_columns(rows),
        "Kappa": b.intervals(rows, "kappa", ""),
    }
    return [heading, b.table(columns), b.aside("Slices leave out the test set, and earn no permission.")]
