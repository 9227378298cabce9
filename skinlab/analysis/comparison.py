"""Two judges on the same cells, beside the judge that accepts everything."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Literal

import numpy as np
import pandas as pd

from skinlab.analysis import pairing
from skinlab.analysis.leading import required_judge
from skinlab.analysis.pairing import ACCEPT, Pairs, paired, positions
from skinlab.analysis.permission import counts
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import Estimate, draw, draw_difference
from skinlab.study.folder import Study
from skinlab.study.holdout import held_out_items, items_in, sealed_items
from skinlab.study.memory import remembered
from skinlab.study.ratings import labels
from skinlab.study.weights import sampling_weights

BASELINE = "accept everything"
_PASS_RULE_COUNTS = ("bad", "caught", "good", "false_alarms")
_WHOLE_PART_COUNTS = ("calls", "failed", "missing", "stale", "open")


class Verdict(StrEnum):
    """How a judge stands to another, by the 95% interval of their difference."""

    BETTER = "better"
    WORSE = "worse"
    CANNOT_TELL = "cannot_tell"


class Change(StrEnum):
    """What a judge did to a cell on which only one of the two is right."""

    FIXED = "fixed"
    BROKEN = "broken"


@dataclass(frozen=True)
class Comparison(ChartedResult):
    """`judge` against `earlier`, on the cells that both answered and the people rated.

    `sides` has a row for each, and for the baseline: kappa, low, high, and the fields of `Counts`. Its `calls` and
    `failed` are over the whole part. Under a pass rule, `caught` and `false_alarms` count items.
    `cases` lists the cells that were fixed or broken, but none that is held out.
    """

    judge: str
    earlier: str
    part: str
    difference: Estimate  # of the kappa within dimensions
    verdict: Verdict
    fixed: int
    broken: int
    sides: pd.DataFrame
    dimensions: pd.DataFrame  # dimension, n, fixed, broken, difference, low, high
    cases: pd.DataFrame  # item, dimension, change, reviewed, truth, before, after, reason_before, reason_after
    notes: list[str]
    simulated: bool = for_view()


def tuning_part(study: Study) -> Literal["dev", "all"]:
    """Where a judge is worked on: dev, or all items if there is no split."""
    return "all" if (study.parts == "").all() else "dev"


def accept_everything(pairs: Pairs) -> Pairs:
    """The same cells, with no thought spent: accept, or the top of an ordered scale, or else the commonest value."""
    cells = pairs.compared
    constants = []
    for on, scale in enumerate(pairs.scales.values()):
        if pairs.has_bad_class:
            constants.append(ACCEPT)
        elif scale.ordered:
            constants.append(max((code for code in range(len(scale.values)) if code != scale.off_code), default=0))
        else:
            constants.append(int(np.bincount(cells["truth"][cells["on"] == on], minlength=1).argmax()))
    return replace(pairs, cells=cells.assign(given=np.array(constants)[cells["on"]], costly=False))


@remembered
def compare_judges(
    study: Study,
    judge: str | None = None,
    earlier: str | None = None,
    *,
    part: Literal["dev", "test", "all"] | None = None,
) -> Comparison:
    """Is a judge better than another, on the cells that both answered?

    Parameters
    ----------
    study : Study
    judge : str, optional
        By default the one that study.toml names, or else the best on dev.
    earlier : str, optional
        Another judge, or "accept everything". By default the previous version on the same run; for a fitted judge,
        its best member on dev; and failing those, "accept everything".
    part : {"dev", "test", "all"}, optional
        By default dev, or all items if there is no split.

    Returns
    -------
    Comparison
        The paired difference in kappa with its 95% interval, and the cases that were fixed and broken. A judge is
        "better" only if the interval is above 0 and few enough of its calls failed.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.compare_judges(sl.Study.open("skincare"), "judge-v3", "judge-v2")
    >>> print(result.verdict, result.fixed > result.broken)
    better True
    """
    judge = required_judge(study, judge)
    if earlier != BASELINE:
        earlier = study.judge(earlier) if earlier else previous_version(study, judge)
    part = part or tuning_part(study)
    names = [name for name in (judge, earlier) if name != BASELINE]
    are_repeats = len({study.sources[name].identity for name in names}) < len(names)
    whole = [paired(study, name, part, alone=are_repeats) for name in names]
    if whole[0].has_bad_class != whole[-1].has_bad_class:
        raise SkinlabError(
            f'One of "{judge}" and "{earlier}" reviews values and the other rates. Compare two of the same kind.'
        )

    unusable = _not_held_out(study, names) if part == "test" else set()
    after, before = shared_cells(study, whole[0], whole[-1], unusable)
    baseline = accept_everything(after)
    if earlier == BASELINE:
        before = baseline
    sides = [_side(study, *side) for side in zip(names, (after, before), whole, strict=False)]
    sides.append(_baseline_side(study, baseline))

    def gain(*dimensions: str) -> Estimate:
        tables = after.only(*dimensions).tables()
        # A constant answer has a kappa of exactly 0 in any sample, so it adds no doubt to a difference.
        if earlier == BASELINE:
            return draw(tables).estimate()
        return draw_difference(tables, before.only(*dimensions).tables()).estimate()

    change = _changes(after, before)
    difference = gain(*after.scales)
    limit = study.settings.thresholds.failed_calls
    often_silent = [side["judge"] for side in sides if side["failed"] > limit * side["calls"]]
    verdict = Verdict.CANNOT_TELL
    if difference.low > 0 and judge not in often_silent:
        verdict = Verdict.BETTER
    elif difference.high < 0 and earlier not in often_silent:
        verdict = Verdict.WORSE
    dimensions = [
        {"dimension": name, **_tally(change[after.cells["dimension"] == name]), **gain(name).columns("difference", "")}
        for name in after.scales
    ]
    return Comparison(
        judge=judge,
        earlier=earlier,
        part=part,
        difference=difference,
        verdict=verdict,
        fixed=int((change == Change.FIXED).sum()),
        broken=int((change == Change.BROKEN).sum()),
        sides=pd.DataFrame(sides),
        dimensions=pd.DataFrame(dimensions),
        cases=_changed_cases(study, {"before": (earlier, before), "after": (judge, after)}, change),
        notes=_notes(study, names, after, often_silent, has_unusable=bool(unusable)),
        simulated=study.settings.simulated,
    )


def previous_version(study: Study, judge: str) -> str:
    """What a judge is held against by default: a fit's best member, or the newest earlier judge of the same job."""
    source = study.sources[judge]
    names = study.names("judge")
    reviews = pairing.are_reviews(study.ratings(judge))

    def is_comparable(name: str) -> bool:
        return study.has_answered(name) and pairing.are_reviews(study.ratings(name)) == reviews

    members = [name for name in source.details.get("fit", {}).get("members", ()) if name in names]
    if members := list(filter(is_comparable, members)):
        kappas = [draw(paired(study, name, tuning_part(study)).tables()).value for name in members]
        return str(members[np.nan_to_num(kappas, nan=-1).argmax()])
    for name in reversed(names[: names.index(judge)]):
        other = study.sources[name]
        if other.run == source.run and other.identity != source.identity and is_comparable(name):
            return name
    return BASELINE


def _not_held_out(study: Study, judges: list[str]) -> set[str]:
    """The test items that cannot vouch for one of these judges."""
    test = items_in(study, "test")
    return {item for judge in judges for item in test.difference(held_out_items(study, judge))}


def shared_cells(study: Study, first: Pairs, second: Pairs, left_out: Collection[str] = ()) -> tuple[Pairs, Pairs]:
    """Both on the cells that they share, in one order and with one set of weights."""
    at = positions(first.compared, second.compared)
    is_shared = (at >= 0) & ~first.compared["item"].isin(left_out).to_numpy()
    ours = first.compared[is_shared].reset_index(drop=True)
    theirs = second.compared.iloc[at[is_shared]].reset_index(drop=True)
    weight = sampling_weights(study, ours["item"])
    return replace(first, cells=ours.assign(weight=weight)), replace(second, cells=theirs.assign(weight=weight))


def _changes(after: Pairs, before: Pairs) -> pd.Series:
    """For each cell, its `Change`, or "" if both judges are right or both wrong."""
    is_right = after.cells["given"] == after.cells["truth"]
    was_right = before.cells["given"] == before.cells["truth"]
    kinds = np.select([is_right & ~was_right, was_right & ~is_right], [Change.FIXED, Change.BROKEN], "")
    return pd.Series(kinds, dtype="str")


def _tally(change: pd.Series) -> dict[str, int]:
    return {"n": len(change), **{kind.value: int((change == kind).sum()) for kind in Change}}


def _side(study: Study, name: str, shared: Pairs, whole: Pairs) -> dict[str, Any]:
    row = asdict(counts(shared))
    if study.settings.pass_rule and not shared.has_bad_class:
        by_item = counts(pairing.pass_rule(study, shared))
        row |= {key: getattr(by_item, key) for key in _PASS_RULE_COUNTS}
    in_whole_part = counts(whole)
    row |= {key: getattr(in_whole_part, key) for key in _WHOLE_PART_COUNTS}
    return {"judge": name, **draw(shared.tables()).estimate().columns("kappa", ""), **row}


def _baseline_side(study: Study, baseline: Pairs) -> dict[str, Any]:
    side = _side(study, BASELINE, baseline, baseline)
    return side | {"costly": None, "low": side["kappa"], "high": side["kappa"]}


def _notes(study: Study, judges: list[str], shared: Pairs, often_silent: list[str], *, has_unusable: bool) -> list[str]:
    limit = study.settings.thresholds.failed_calls
    notes = [
        f'"{name}" has no answer on over {limit:.0%} of the cases; the rest may flatter it.' for name in often_silent
    ]
    if has_unusable:
        notes.append("Test items that were read before either judge was made, or used to fit one, are left out.")
    if study.settings.pass_rule and not shared.has_bad_class:
        notes.append("Caught and false alarms count items, under the pass rule.")
    if shared.cells["weight"].round(6).nunique() > 1:
        notes.append("Kappa is weighted for the sampling; the counts are not.")
    for name in judges:
        if shared.cells["item"].isin(study.sources[name].details.get("fit", {}).get("fitted_on", ())).any():
            notes.append(f'On the items that "{name}" was fitted on, its answers are cross-validated.')
    return notes


def _changed_cases(study: Study, sides: dict[str, tuple[str, Pairs]], change: pd.Series) -> pd.DataFrame:
    _, after = sides["after"]
    cells = after.cells[(change != "") & ~after.cells["item"].isin(sealed_items(study))]
    on = cells["on"].to_numpy()
    cases = cells[["item", "dimension"]].assign(
        change=change[cells.index],
        reviewed=labels(cells["reviewed_code"].to_numpy(), on, study.dimensions),
        truth=labels(cells["truth"].to_numpy(), on, after.scales),
    )
    for side, (_, pairs) in sides.items():
        cases[side] = labels(pairs.cells["given"][cells.index].to_numpy(), on, after.scales)
    for side, (name, _) in sides.items():
        cases[f"reason_{side}"] = "" if name == BASELINE else reasons(study, name, cells)
    return cases.sort_values("change", kind="stable", ignore_index=True)


def reasons(study: Study, judge: str, cells: pd.DataFrame) -> list[str]:
    """What a judge gave as its reason on each cell."""
    rows = pd.concat([study.ratings(name) for name in reversed(pairing.same_judge(study, judge))])
    return list(rows["reason"].array.take(positions(cells, rows), allow_fill=True, fill_value=""))
