"""Agreement between raters, from labels as users bring them.

Every function takes lists, arrays or Series; Series are joined on their index, and None, NaN and pd.NA are gaps.
`scale` lists the possible values in order. `groups` names what several rows share, such as a product, so that the
interval allows for it. `dimensions` names each row's dimension: chance is then taken inside each, and `scale` may
map dimensions to their own scales. `sample_weight` is how many items each row stands for.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.stats.coefficients import Statistic
from skinlab.stats.columns import Columns, line_up, raters_of
from skinlab.stats.counts import Array, Tables, disagreement, tables
from skinlab.stats.estimate import Estimate
from skinlab.stats.interval import Draws, draw, draw_difference, share_within
from skinlab.stats.labels import Coded, code, is_number, points

NEEDS_ORDER = "{} needs the order of the values. List them all in scale, such as scale=[1, 2, 3, 4, 5]."


def kappa(
    a: Any,
    b: Any,
    *,
    scale: Any = None,
    weights: Any = None,
    groups: Any = None,
    dimensions: Any = None,
    sample_weight: Any = None,
) -> Estimate:
    """Cohen's kappa of two raters. `weights` is "linear", "quadratic" or a matrix of costs (rows are a's values).

    >>> round(kappa([0, 2, 3, 4, 0, 2], [2, 2, 3, 3, 0, 0], scale=range(5), weights="quadratic").value, 3)
    0.597
    """
    columns = line_up({"a": a, "b": b}, groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    coded = code(columns, scale)
    return _estimate(draw(_tables(*coded.codes, columns=columns, coded=coded, weights=weights)), columns)


def kappa_difference(
    reference: Any,
    a: Any,
    b: Any,
    *,
    scale: Any = None,
    weights: Any = None,
    groups: Any = None,
    dimensions: Any = None,
    sample_weight: Any = None,
) -> Estimate:
    """kappa(reference, a) minus kappa(reference, b), paired, on the items that all three rated."""
    ratings = {"reference": reference, "a": a, "b": b}
    columns = line_up(ratings, groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    coded = code(columns, scale)
    truth, first, second = coded.codes
    one = _tables(truth, first, columns=columns, coded=coded, weights=weights)
    return _estimate(draw_difference(one, replace(one, b=second)), columns)


def mcc(
    a: Any, b: Any, *, scale: Any = None, groups: Any = None, dimensions: Any = None, sample_weight: Any = None
) -> Estimate:
    """Matthews' correlation of two raters, for any number of classes."""
    columns = line_up({"a": a, "b": b}, groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    coded = code(columns, scale)
    return _estimate(draw(_tables(*coded.codes, columns=columns, coded=coded), "mcc"), columns)


def agreement(
    a: Any, b: Any, *, within: int = 0, scale: Any = None, groups: Any = None, sample_weight: Any = None
) -> Estimate:
    """The share of items on which two raters agree exactly or, with `within=1`, are at most one step apart."""
    if not isinstance(within, int | np.integer) or within < 0:
        raise SkinlabError(f"within is {within!r}. Give a number of steps: 0 for exact agreement, 1 for within one.")
    columns = line_up({"a": a, "b": b}, groups=groups, sample_weight=sample_weight)
    coded = code(columns, scale)
    if within and not coded.declared:
        raise SkinlabError(NEEDS_ORDER.format("within"))
    first, second = coded.codes
    estimate = _estimate(share_within(first, second, within, **columns.beside), columns)
    if within and within >= (size := len(coded.scales[0])) - 1:
        return Estimate.undefined(estimate.n, f"On a scale of {size} values, all ratings are within {within}.")
    return estimate


def fleiss(
    frame: Any,
    *,
    scale: Any = None,
    weights: Any = None,
    groups: Any = None,
    dimensions: Any = None,
    sample_weight: Any = None,
) -> Estimate:
    """Fleiss' kappa of a table with a row for each item and a column for each rater. Gaps are allowed."""
    columns = line_up(raters_of(frame), groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    return _panel(columns, code(columns, scale), "kappa", weights)


def ac1(
    frame: Any, *, scale: Any = None, groups: Any = None, dimensions: Any = None, sample_weight: Any = None
) -> Estimate:
    """Gwet's AC1 of an items x raters table. It flatters a rater who always gives the commonest label."""
    columns = line_up(raters_of(frame), groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    return _panel(columns, code(columns, scale), "ac1")


def alpha(
    frame: Any,
    *,
    scale: Any = None,
    level: str = "nominal",
    groups: Any = None,
    dimensions: Any = None,
    sample_weight: Any = None,
) -> Estimate:
    """Krippendorff's alpha of an items x raters table. `level` is "nominal", "ordinal" or "interval"."""
    if level not in ("nominal", "ordinal", "interval"):
        raise SkinlabError(f'level is {level!r}. Give "nominal", "ordinal" or "interval".')
    columns = line_up(raters_of(frame), groups=groups, dimensions=dimensions, sample_weight=sample_weight)
    coded = code(columns, scale, measured=level != "nominal")
    if level != "nominal" and not coded.declared and not all(is_number(v) for used in coded.scales for v in used):
        raise SkinlabError(NEEDS_ORDER.format(f'level="{level}"'))
    if level != "interval":
        return _panel(columns, coded, "ordinal_alpha" if level == "ordinal" else "alpha")
    costs = [_squared_distances(values) for values in coded.scales]
    return _estimate(draw(_tables(_matrix(coded), columns=columns, coded=coded, costs=costs), "alpha"), columns)


def _costs(scale: list[Any], weights: Any) -> Array:
    if isinstance(weights, pd.DataFrame) and set(scale) == set(weights.index) == set(weights.columns):
        weights = weights.reindex(index=scale, columns=scale)
    # Where only one value occurs, another might have.
    return disagreement(max(len(scale), 2), weights)


def _squared_distances(scale: list[Any]) -> Array:
    line = points(scale)
    return disagreement(len(line), np.subtract.outer(line, line) ** 2) if len(line) > 1 else disagreement(2)


def _matrix(coded: Coded) -> Array:
    return np.stack(coded.codes).T


def _panel(columns: Columns, coded: Coded, statistic: Statistic, weights: Any = None) -> Estimate:
    ratings = _tables(_matrix(coded), columns=columns, coded=coded, weights=weights)
    estimate = _estimate(draw(ratings, statistic), columns)
    if statistic == "ac1" and estimate.n and max(map(len, coded.scales)) < 2:
        return Estimate.undefined(estimate.n, "Every rating is the same, and AC1 needs to know the other values.")
    return estimate


def _tables(
    a: Array,
    b: Array | None = None,
    *,
    columns: Columns,
    coded: Coded,
    weights: Any = None,
    costs: list[Array] | None = None,
) -> Tables:
    if weights is not None and not coded.declared:
        raise SkinlabError(NEEDS_ORDER.format("weights"))
    costs = costs or [_costs(scale, weights) for scale in coded.scales]
    groups, sample_weight = columns.beside.get("groups"), columns.beside.get("sample_weight")
    return tables(a, b, costs=costs, dimension=coded.dimension, groups=groups, sample_weight=sample_weight)


def _estimate(draws: Draws, columns: Columns) -> Estimate:
    estimate = draws.estimate()
    if not columns.unmatched:
        return estimate
    return replace(estimate, note=f"{estimate.note} Left out {columns.unmatched:,} not in every index.".strip())
