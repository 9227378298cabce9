"""Answers on a rubric's scales as count tables, with the costs that each question about agreement needs."""

from typing import Literal

import numpy as np
import pandas as pd

from skinlab.stats import GAP, Tables, disagreement, tables
from skinlab.stats.counts import Array
from skinlab.study.settings import Dimension

Scales = dict[str, Dimension]
Counting = Literal["level", "applies", "plain", "pooled", "unordered"]


def counted_as(how: Counting, cells: pd.DataFrame, scales: Scales, a: Array, b: Array | None = None) -> Tables:
    """Count tables by `group` and `weight`, of two sides, a panel `a`, or a panel and a judge.

    "level" has quadratic costs on ordered scales, plain ones on others, and leaves out "does not apply". "unordered"
    is the same, but plain where the order is only inferred. "applies" asks only whether a dimension applies. "plain"
    has every value and no costs. "pooled" is "level" with all dimensions in one table, matched by label.
    """
    on = cells["on"].to_numpy()
    dimensions = list(scales.values())
    recode, costs = _applies(dimensions) if how == "applies" else _levels(dimensions, how)
    return tables(
        recode[on[:, None], a] if a.ndim == 2 else recode[on, a],
        None if b is None else recode[on, b],
        costs=costs,
        dimension=np.zeros_like(on) if how == "pooled" else on,
        groups=cells["group"].to_numpy(),
        sample_weight=cells["weight"].to_numpy(),
    )


def _blank_recoding(dimensions: list[Dimension]) -> Array:
    """Dimension x code, with a last column that keeps -1 a gap."""
    return np.full((len(dimensions), max(len(dimension.values) for dimension in dimensions) + 1), GAP, dtype=np.int8)


def _applies(dimensions: list[Dimension]) -> tuple[Array, list[Array]]:
    recode = _blank_recoding(dimensions)
    for row, dimension in zip(recode, dimensions, strict=True):
        if dimension.not_applicable:
            row[: len(dimension.values)] = [value != dimension.not_applicable for value in dimension.values]
    return recode, [disagreement(2)] * len(dimensions)


def _levels(dimensions: list[Dimension], how: Counting) -> tuple[Array, list[Array]]:
    kept = [
        [value for value in dimension.values if how == "plain" or value != dimension.not_applicable]
        for dimension in dimensions
    ]
    costs = [
        disagreement(max(len(values), 1), "quadratic" if _counts_steps(dimension, how) else None)
        for dimension, values in zip(dimensions, kept, strict=True)
    ]
    classes = kept
    if how == "pooled":
        union = list(dict.fromkeys(value for values in kept for value in values))
        are_alike = len({dimension.ordered for dimension in dimensions}) == 1 and all(one == union for one in kept)
        costs = costs[:1] if are_alike else [disagreement(len(union))]
        classes = [union] * len(kept)
    recode = _blank_recoding(dimensions)
    for row, dimension, values, names in zip(recode, dimensions, kept, classes, strict=True):
        code = {name: at for at, name in enumerate(names) if name in values}
        row[: len(dimension.values)] = [code.get(value, GAP) for value in dimension.values]
    return recode, costs


def _counts_steps(dimension: Dimension, how: Counting) -> bool:
    if how == "plain" or (how == "unordered" and dimension.order_inferred):
        return False
    return dimension.ordered
