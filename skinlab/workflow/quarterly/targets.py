"""The items, dimensions and rules that a task is about."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from skinlab.study.settings import PASS
from skinlab.workflow.shipping.anchors import AnchorState
from skinlab.workflow.shipping.cases import PROBLEMS
from skinlab.workflow.shipping.checks import Check, CheckName

MOST_ITEMS = 3  # that are named


@dataclass(frozen=True)
class Target:
    """Cases that need the same work. They lie on `count` items, of which `items` names the first few."""

    items: tuple[str, ...]
    count: int
    dimensions: tuple[str, ...]  # commonest first
    check: str = ""  # the one that they count against
    rule: str = ""  # the hard rule that they break
    withheld: int = 0  # further cases, which would show a judge's verdict on the test set


def target(cases: pd.DataFrame, *, check: str = "", rule: str = "", withheld: int = 0) -> Target:
    """Where some cases lie, from their `item` and `dimension`."""
    items = cases["item"].unique()
    dimensions = cases["dimension"][~cases["dimension"].isin(["", PASS])].astype(str).value_counts(sort=False)
    commonest = dimensions.sort_values(ascending=False, kind="stable").index
    return Target(tuple(items[:MOST_ITEMS]), len(items), tuple(commonest), check, rule, withheld)


def faults(checks: Iterable[Check]) -> tuple[Target, ...]:
    """The cases that are known to count against each check; for the hard rules, against each rule."""
    found: list[Target] = []
    for check in checks:
        cases = check.cases[~check.cases["problem"].isin(PROBLEMS.values())]
        if check.name == CheckName.ANCHORS:
            cases = cases[~cases["problem"].isin(list(AnchorState))]
        if check.name == CheckName.LINT:
            by_rule = cases.groupby("given", sort=False)
            found += [target(rows, check=check.name, rule=str(rule)) for rule, rows in by_rule]
        else:
            found.append(target(cases, check=check.name, withheld=check.withheld))
    return tuple(found)
