"""One of the gate's checks: its name, its result and the cases behind it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from skinlab.study.settings import PASS
from skinlab.text import counted, shortened
from skinlab.views.blocks import Block, CheckRow, Checks, Standing, paragraph
from skinlab.views.theme import BAD, GOOD, UNKNOWN, UNSURE, Label
from skinlab.workflow.shipping.checks import Check, CheckName, Decision

MOST_CASES = 20
FEW_CELLS = 3  # an item with more cells that have one problem takes one line


class Wording(NamedTuple):
    """A check at the head of a row, inside a sentence, and as a term of a contract with what was measured."""

    title: str
    subject: str
    term: str = ""
    measured: str = ""


CHECKS = {
    CheckName.ANCHORS: Wording("Anchors", "the anchors", "moves none of the {n:,} anchored answers"),
    CheckName.LINT: Wording("Hard rules", "the hard rules", "has no blocking finding under the study's rules"),
    CheckName.OVERALL_RATE: Wording(
        "Overall rate",
        "the overall rate",
        "gives an acceptable answer in at least {threshold:.1%} of cases",
        "{value:.1%}",
    ),
    CheckName.COSTLY_ERRORS: Wording(
        "Costly mistakes",
        "costly mistakes",
        "makes a costly mistake in at most {threshold:.1%} of the cases at risk",
        "{value:.1%} of {n:,}",
    ),
    CheckName.REGRESSIONS: Wording(
        "Regressions", "regressions", "fails no case that the accepted version passed", "{value:,.0f}"
    ),
    CheckName.LATENCY: Wording(
        "Latency", "latency", "answers 95% of cases within {threshold:,g} ms", "{value:,.0f} ms"
    ),
    CheckName.COST: Wording("Cost", "cost", "costs at most ${threshold:g} a case on average", "${value:.4f}"),
    CheckName.GOLDEN_SET: Wording("Golden set", "the golden set"),
}
# What each check asks, for a reader who does not know its name.
QUESTIONS = {
    CheckName.ANCHORS: "do the answers that experts fixed stay the same?",
    CheckName.LINT: "does the run obey them all?",
    CheckName.OVERALL_RATE: "are enough answers acceptable?",
    CheckName.COSTLY_ERRORS: "are they rare enough?",
    CheckName.REGRESSIONS: "is what was right before still right?",
    CheckName.LATENCY: "is it fast enough?",
    CheckName.COST: "is it cheap enough?",
    CheckName.GOLDEN_SET: "are the labelled cases all answered and up to date?",
}
DECISIONS = {
    Decision.PASS: Label("Pass", GOOD),
    Decision.FAIL: Label("Fail", BAD, "Fix the cases that fail. To accept one for now, waive it with a reason."),
    Decision.CANNOT_TELL: Label("Cannot tell", UNSURE, "Do what each check marked “Cannot tell” asks for."),
    Decision.NOT_SET: Label("Not set", UNKNOWN),
}
MET_NOT_SHOWN = Label("Met, not shown", UNSURE)
_STANDINGS = {
    Decision.PASS: Standing.PASSED,
    Decision.FAIL: Standing.FAILED,
    Decision.CANNOT_TELL: Standing.UNSETTLED,
    Decision.NOT_SET: Standing.SKIPPED,
}


def title(check: Check) -> str:
    """For example "Costly mistakes"."""
    return CHECKS[check.name].title


def label(check: Check) -> Label:
    """The check's result. A pass on the observed figure alone does not look like one that is shown."""
    if check.decision is Decision.PASS and not check.shown:
        return MET_NOT_SHOWN
    return DECISIONS[check.decision]


def fault(check: Check, noun: str) -> str:
    """What is wrong with a run that fails the check, as a clause."""
    match check.name:
        case CheckName.ANCHORS:
            return f"it changes {counted(check.value, 'answer')} that experts had fixed"
        case CheckName.LINT:
            return f"the hard rules block {counted(len(check.items), noun)}"
        case CheckName.OVERALL_RATE:
            return "too few answers are acceptable"
        case CheckName.COSTLY_ERRORS:
            return "costly mistakes are over their budget"
        case CheckName.REGRESSIONS:
            return f"{counted(check.value, 'case')} got worse"
        case CheckName.LATENCY:
            return "it is too slow"
        case CheckName.COST:
            return "it costs too much"
    return "the golden set has gaps"


def rows(checks: Sequence[Check], *, most: int | None = MOST_CASES) -> list[CheckRow]:
    """Each check with its finding, and up to `most` of its cases. A case that several checks share is listed once.

    With no limit, each check lists all its cases, since a CI server shows one check at a time.
    """
    lines = {}
    listed_under: dict[tuple[str, ...], str] = {}
    for check in sorted(filter(_lists_cases, checks), key=_listing_order):
        cases = list(check.cases.itertuples(index=False, name=None))
        is_new = [most is None or case not in listed_under for case in cases]
        lines[check.name] = _case_lines(check.cases.loc[is_new], most)
        shared = Counter(listed_under[case] for case, new in zip(cases, is_new, strict=True) if not new)
        lines[check.name] += [f"{counted(count, 'case')}: see {other}" for other, count in shared.items()]
        listed_under = dict.fromkeys(cases, title(check)) | listed_under
    return [
        CheckRow(
            key=check.name,
            title=title(check),
            standing=_STANDINGS[check.decision],
            label=label(check),
            finding=check.summary,
            cases=lines.get(check.name, []),
        )
        for check in checks
    ]


def _lists_cases(check: Check) -> bool:
    return check.decision is not Decision.PASS or check.name is CheckName.COSTLY_ERRORS


def _listing_order(check: Check) -> tuple[bool, bool]:
    """A shared case goes to a check that fails, and to the overall rate only if no narrower check has it."""
    return check.name is CheckName.OVERALL_RATE, check.decision is not Decision.FAIL


def _case_lines(cases: pd.DataFrame, most: int | None) -> list[str]:
    """A line for each case, or for an item's cases with one problem."""
    cases = cases.assign(cells=cases.groupby(["item", "problem"])["item"].transform("size"))
    cases = cases[(cases["cells"] <= FEW_CELLS) | ~cases.duplicated(["item", "problem"])]
    lines = [_case_line(*case) for case in cases[:most].to_numpy()]
    if len(cases) > len(lines):
        lines.append(f"and {len(cases) - len(lines):,} more")
    return lines


def _case_line(item: str, dimension: str, given: str, problem: str, cells: int) -> str:
    if cells > FEW_CELLS:
        return f"{item}, {cells} dimensions: {problem}"
    place = item if dimension in ("", PASS) else f"{item}, {dimension}"
    if not given:
        return f"{place}: {problem}"
    answer = f'"{shortened(given)}"' if dimension == PASS else shortened(given)
    return f"{place}: {answer}, {problem}"


def brief(check: Check) -> list[Block]:
    """The result and the finding."""
    return [paragraph(f"{title(check)}: {label(check).name.lower()}.", check.summary)]


def full(check: Check) -> list[Block]:
    """The same, with the cases."""
    return [Checks(title(check), rows([check]))]
