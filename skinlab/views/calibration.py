"""What a calibration found: the judge's permission, and why it has it."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from skinlab.analysis.calibration import Calibration
from skinlab.analysis.error_share import MOST_COSTLY
from skinlab.analysis.permission import FEWEST_TO_CONDEMN, GRANTS, Aspect, Permission, Shortfall
from skinlab.text import counted, joined, percent, plural, shortened
from skinlab.views import blocks as b
from skinlab.views import confusion
from skinlab.views.calibration_chart import chart as chart
from skinlab.views.calibration_steps import next_steps
from skinlab.views.calibration_tables import overall_table, slices, table
from skinlab.views.figures import (
    PERMISSIONS,
    STATISTICS,
    agreement,
    hits_and_misses,
    left_out,
)
from skinlab.views.phrases import SIMULATED, bound, kappa_text, named, the_judge
from skinlab.views.theme import NOT_MEASURED, Label

MOST_EXCEPTIONS = 4  # dimensions, or values, that a headline names
ASPECTS = {
    Aspect.LEVEL: "its kappa",
    Aspect.APPLIES: "its kappa on whether a dimension applies",
    Aspect.PASS_RULE: "its kappa on the pass rule",
    Aspect.EXACT: "its plain kappa",
}
NO_CUT = Label("Needs a cut", NOT_MEASURED.colour)


def brief(result: Calibration) -> list[b.Block]:
    """The permission, with the figures behind it."""
    return [b.Heading(headline(result), label(result)), b.paragraph(finding(result), permission(result))]


def full(result: Calibration) -> list[b.Block]:
    """The permission, the figures as tables, and what to do next."""
    return [*findings(result), *next_steps(result)]


def findings(result: Calibration) -> list[b.Block]:
    """All but the next steps."""
    if not result.overall.counts.n:
        figures = [*brief(result), table(result)]
    else:
        earned = label(result)
        figures = [b.Heading(headline(result), earned), b.Paragraph(permission(result)), overall_table(result, earned)]
        if len(result.dimensions) > 1:
            figures.append(table(result))
    limits = [b.Paragraph(where_not(result)), b.Paragraph(costly_values(result))]
    return [*figures, *limits, *slices(result), b.aside(small_print(result))]


def small_print(result: Calibration) -> str:
    """Which items and cells are behind the figures."""
    simulated = SIMULATED if result.simulated else ""
    weighted = "Kappa is weighted for the sampling." if result.overall.weighted else ""
    return b.sentences(held_out(result), left_out(result.overall), weighted, "Intervals are 95%.", simulated)


def label(result: Calibration) -> Label:
    """The permission's name, colour and advice."""
    if result.overall.shortfall == Shortfall.NO_CUT:
        return NO_CUT
    return PERMISSIONS[result.permission] if result.overall.counts.n else NOT_MEASURED


def headline(result: Calibration) -> str:
    """What the judge may do, in a line."""
    overall = result.overall
    if overall.shortfall == Shortfall.NO_CUT:
        return "The judge scores on a scale of its own, and needs a cut"
    if not overall.counts.n:
        return "The judge has not been measured"
    if result.permission == Permission.UNRELIABLE:
        return "The judge cannot be trusted to work alone"
    if result.permission == Permission.NOT_HELD_OUT:
        return "The judge has earned no permission yet"
    if result.permission == Permission.NOT_SHOWN:
        return "The judge is not yet shown to be reliable"
    rows = result.dimensions
    others = rows["dimension"][~rows["unattended"]]
    if len(others) == len(rows):
        return "The judge may assist, but a person must review its verdicts"
    line = "The judge may gate changes" if result.permission == Permission.GATE else "The judge may work alone"
    if len(others):
        line += f" on {len(rows) - len(others)} of {len(rows)} dimensions"
    if 0 < len(others) <= MOST_EXCEPTIONS:
        line += f" (not on {named(others)})"
    if checked := _checked_values(result):
        line += f", but a person must check {checked}"
    return line


def any_value(values: Iterable[str]) -> str:
    """The values that go to people, inside a sentence: any “3” or “4”."""
    quoted = [f"“{shortened(value)}”" for value in dict.fromkeys(values)]
    return f"any {' or '.join(quoted)}" if len(quoted) <= MOST_EXCEPTIONS else "any value that could be costly"


def _checked_values(result: Calibration) -> str:
    rows = _with_checked_values(result)
    if rows.empty:
        return ""
    where = "" if len(rows) == result.dimensions["unattended"].sum() else f" on {named(rows['dimension'])}"
    return any_value(rows["to_people"].explode()) + where


def _with_checked_values(result: Calibration) -> pd.DataFrame:
    rows = result.dimensions
    return rows[rows["unattended"] & rows["to_people"].map(bool)]


def finding(result: Calibration, who: str = "") -> str:
    """How its answers compare with the people's."""
    who = who or the_judge(result.judge)
    if result.overall.shortfall == Shortfall.NO_CUT:
        return _ranking_finding(result, who)
    text = agreement(result.overall, result.unit, who)
    if result.pass_rule and result.pass_rule.counts.n:
        text = b.sentences(text, agreement(result.pass_rule, result.noun, "On the pass rule, it"))
    return text


def plain_finding(result: Calibration) -> str:
    """The same for a reader who is no analyst: the counts, and one kappa."""
    overall = result.overall
    if overall.shortfall == Shortfall.NO_CUT or not overall.counts.n:
        return finding(result)
    text = f"{the_judge(result.judge)} {hits_and_misses(overall, result.unit)} ({kappa_text(overall.kappa)})."
    if result.pass_rule and result.pass_rule.counts.n:
        text += f" On the pass rule, it {hits_and_misses(result.pass_rule, result.noun)}."
    return text


def _ranking_finding(result: Calibration, who: str) -> str:
    rows = result.ranking.dropna(subset="value")
    if rows.empty:
        return f"{who} has scores that cannot be compared with the people's labels yet."
    if len(rows) > 1:
        kinds = joined(rows["statistic"].map(STATISTICS).unique())
        return f"{who} has {kinds} from {rows['value'].min():z.2f} to {rows['value'].max():z.2f}, by dimension."
    row = rows.iloc[0]
    figure = b.Interval(row["value"], row["low"], row["high"])
    chance = "0.5" if row["statistic"] == "auc" else "0"
    return (
        f"{who} has {STATISTICS[row['statistic']]} {figure} on {counted(row['n'], result.noun)}, taking high scores "
        f"to mean “{shortened(row['towards'])}”. Chance would give {chance}, and a perfect order 1."
    )


def permission(result: Calibration) -> str:
    """Why the judge has its permission, or none."""
    overall = result.overall
    limits = result.thresholds
    weakest = ASPECTS[overall.weakest]
    match overall.shortfall:
        case Shortfall.NONE:
            gates = result.permission == Permission.GATE
            needed = limits.gate if gates else limits.supervised
            return (
                f"On {counted(overall.counts.items, f'held-out {result.noun}')}, {weakest} is at least "
                f"{bound(overall.lower, needed)} (one-sided), which clears the {needed:.2f} needed to "
                f"{'gate' if gates else 'work under supervision'}."
            )
        case Shortfall.LOW_KAPPA:
            most = bound(overall.upper, limits.supervised)
            return f"Even at best, {weakest} is {most} (a one-sided bound), and {limits.supervised:.2f} is needed."
        case Shortfall.COSTLY:
            rows = result.dimensions[result.dimensions["shortfall"] == Shortfall.COSTLY]
            return (
                f"It let a costly mistake through in {rows['costly'].sum():,} of "
                f"{counted(rows['at_risk'].sum(), 'case')} at risk, and at most {percent(MOST_COSTLY)} may."
            )
        case Shortfall.NO_CUT:
            return "It has no kappa and no permission until a cut turns its scores into the people's values."
        case Shortfall.NOT_HELD_OUT:
            return _why_not_held_out(result)
        case Shortfall.FAILED_CALLS:
            return (
                f"It gave no usable answer on {overall.counts.failed:,} of {overall.counts.calls:,}, and at most "
                f"{percent(limits.failed_calls)} may fail."
            )
        case Shortfall.UNKNOWN_CASES:
            return _unknown_cases(result)
        case Shortfall.ORDER_INFERRED:
            return (
                "It is good enough if the numbers are steps on a scale, but not if they are codes for categories. "
                "The study does not say which they are."
            )
        case Shortfall.OPEN_CASES:
            split = counted(overall.counts.open, "test case")
            return f"It does well where the people agree, but they are split on {split}, and those are the hard ones."
        case Shortfall.FEW_LABELS:
            return _too_few(result)
    return ""


def plain_permission(result: Calibration) -> str:
    """The same, without the bounds."""
    overall = result.overall
    limits = result.thresholds
    match overall.shortfall:
        case Shortfall.NONE:
            needed = f"{limits.supervised:.2f} needed to work under supervision"
            if result.permission == Permission.GATE:
                needed = f"{limits.gate:.2f} needed to decide what ships"
            items = counted(overall.counts.items, f"held-out {result.noun}")
            return f"On {items}, it clears the {needed}, even allowing for luck."
        case Shortfall.LOW_KAPPA:
            return f"Even at best, {ASPECTS[overall.weakest]} is under the {limits.supervised:.2f} that is needed."
        case Shortfall.NOT_HELD_OUT:
            return f"It was not measured on held-out {plural(result.noun)}, so its figures earn no permission."
    return permission(result)


def _why_not_held_out(result: Calibration) -> str:
    items = counted(result.overall.counts.items, result.noun)
    if result.part == "test":
        why = "verdicts on the test set could be read before it was made"
    elif result.part == "all":
        why = f"these are all {items} that it shares with the people"
    else:
        why = f"these {items} are from the {result.part} set"
    return f"It was not measured on held-out items ({why}), so its figures earn no permission."


def _too_few(result: Calibration) -> str:
    overall = result.overall
    items = counted(overall.counts.items, f"held-out {result.noun}")
    if math.isnan(overall.lower):
        return f"On {items}, {ASPECTS[overall.weakest]} cannot be measured: they need to hold both good and bad cases."
    if overall.counts.items < FEWEST_TO_CONDEMN:
        return f"With only {items}, it is too early to say."
    side = "reach" if overall.looks_like in GRANTS else "miss"
    weakest = ASPECTS[overall.weakest].capitalize()
    return (
        f"{weakest} seems to {side} the {result.thresholds.supervised:.2f} that is needed, but {items} are too few to "
        "be sure."
    )


def _unknown_cases(result: Calibration) -> str:
    found = []
    if result.unlabelled:
        found.append(
            f"People have left {counted(result.unlabelled, f'test {result.noun}')} without a label, and the judge "
            "could be wrong on every one."
        )
    if result.unreached:
        found.append(
            f"Some kinds of {result.noun} ({joined(result.lacking_strata, 3)}) make up {percent(result.unreached)} of "
            "the whole but are not in the test set, so the judge could be wrong on all of those."
        )
    return b.sentences(*found)


def held_out(result: Calibration) -> str:
    """Which items the judge was measured on, and what that is worth."""
    if not result.held_out:
        where = "all labelled items" if result.part == "all" else f"the {result.part} set"
        return (
            f"The figures are from {where}, and cross-validated." if result.cross_validated else f"Measured on {where}."
        )
    items = result.overall.counts.items or max(result.ranking["n"], default=0)
    found = [f"It was measured on {counted(items, result.noun)} of the test set."]
    if result.moved:
        found.append(f"Of those, {result.moved:,} have since been moved, and still count.")
    if result.overall.counts.open:
        found.append("For its lower bound, a case on which the people are split is compared with one person's label.")
    if result.as_read:
        found.append("Labels that were changed after its verdicts could be read count as they were before.")
    if result.judges_tried > 1:
        found.append(
            f"Its lower bound is corrected for the {result.judges_tried} judges that were tried on the test set."
        )
    if result.spent:
        found.append(f"That leaves out {result.spent:,} on which verdicts could be read before it was made.")
    if result.overall.shortfall != Shortfall.UNKNOWN_CASES:
        found.append(_unknown_cases(result))
    return b.sentences(*found)


def where_not(result: Calibration) -> str:
    """The dimensions on which the judge is unreliable, and others that its permission does not cover."""
    rows = result.dimensions
    shortfall = rows["shortfall"]
    if len(rows) == 1:
        return "A person must review its safety verdicts." if (shortfall == Shortfall.SAFETY).any() else ""
    kinds = {
        "It is unreliable on {}.": shortfall == Shortfall.LOW_KAPPA,
        "It makes too many costly mistakes on {}.": shortfall == Shortfall.COSTLY,
        "A person must review its safety verdicts on {}.": shortfall == Shortfall.SAFETY,
        "It is not yet shown to be reliable on {}.": (rows["permission"] == Permission.NOT_SHOWN)
        & result.permission.grants,
        "Its scores on {} need a cut.": (shortfall == Shortfall.NO_CUT) & (result.overall.counts.n > 0),
    }
    found = (text.format(named(rows["dimension"][on], len(rows))) for text, on in kinds.items() if on.any())
    return b.sentences(*found)


def costly_values(result: Calibration) -> str:
    """The values that still go to people where the judge works alone, and what would end that."""
    rows = _with_checked_values(result)
    if rows.empty:
        return ""
    values = " or ".join(f"“{shortened(value)}”" for value in dict.fromkeys(rows["to_people"].explode()))
    where = "" if len(rows) == result.dimensions["unattended"].sum() else f" on {named(rows['dimension'])}"
    text = (
        f"A person must check any {values} that it gives or accepts{where}: a mistake there would be costly, and the "
        "test set has too few such cases to show that it is rare."
    )
    if rows["more_at_risk"].notna().all():
        each = " on each dimension" if len(rows) > 1 else ""
        text += f" Labelling about {counted(rows['more_at_risk'].max(), 'more such case')}{each} could show it."
    return text


def confusion_chart(result: Calibration, *, by_dimension: bool = False) -> Any:
    """The people's answers against the judge's."""
    draw = confusion.confusion_matrices if by_dimension else confusion.confusion_matrix
    return draw(result.confusion, judge=result.judge)
