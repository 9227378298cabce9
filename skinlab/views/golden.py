"""What the golden set's commands print: what was done, and what comes next. All of it is plain text."""

from shlex import quote
from typing import TYPE_CHECKING

import pandas as pd

from skinlab.study.spelling import counted, listed, shortened
from skinlab.views.terminal import columns

if TYPE_CHECKING:
    from skinlab.analysis.carry import Carried
    from skinlab.study.freezing import Frozen
    from skinlab.study.guide import GuideChange
    from skinlab.study.sampling import Retired, Sample
    from skinlab.study.splits import Split
    from skinlab.workflow.labelling import Sheet
    from skinlab.workflow.revealing import Revealed

HARMS = {3: "costly", 2: "safety", 1: "other"}
_MOST_ROWS = 25
_UNKNOWN = {
    "unrated": "nobody has rated this answer",
    "open": "the people are split: adjudicate",
    "stale": "the item or the guide changed after the run: score again",
    "missing": "the run has no answer, which counts as wrong",
    "error": "the run failed, which counts as wrong",
}


def _table(frame: pd.DataFrame, most: int = _MOST_ROWS) -> list[str]:
    rows = [[shortened(str(cell)) for cell in row] for row in frame.head(most).itertuples(index=False)]
    more = [f"and {len(frame) - most:,} more; --json lists them all."] * (len(frame) > most)
    return [columns([[name.replace("_", " ") for name in frame.columns], *rows]), *more]


def drawn_text(drawn: "Sample") -> str:
    """How many were drawn, and the quotas that could not be met."""
    short = f" of the {drawn.asked:,} asked for: no other group is left" * (len(drawn.items) < drawn.asked)
    lines = [f"Drew {counted(len(drawn.items), 'item')}{short}."]
    if drawn.used_up:
        lines.append(
            f"Earlier draws used up the strata of {drawn.used_up:,} items. Figures on this draw alone omit them."
        )
    if drawn.reported:
        lines.append(f"Added {counted(len(drawn.reported), 'item')} that users reported, for dev and with no weight.")
    unmet = drawn.quotas[~drawn.quotas["met"]]
    lines += [f"Quotas met: {len(drawn.quotas) - len(unmet)} of {len(drawn.quotas)}."] * bool(len(drawn.quotas))
    for quota in unmet.itertuples():
        lines.append(
            f"Not met: {quota.quota} has {quota.drawn:,} of {quota.wanted:,}; {quota.available:,} could be drawn."
        )
    return "\n".join(lines)


def sample_text(drawn: "Sample", folder: str) -> str:
    """The same, with the strata."""
    return "\n".join([drawn_text(drawn), *_table(drawn.strata), f"Next: skinlab sheet {folder} --rater NAME"])


def sheets_text(sheets: "list[Sheet]", folder: str, current: str) -> str:
    """Each workbook with its size, and the command that takes it back."""
    lines = [
        f"Wrote {sheet.file}: {counted(sheet.cells, 'cell')} of {counted(sheet.items, 'item')}, "
        f"about {sheet.hours:.1f} hours."
        if sheet.file
        else f"There is nothing for {sheet.rater} to label."
        for sheet in sheets
    ]
    first = sheets[0]
    if first.unscored:
        lines.append(f"Left out {counted(first.unscored, 'cell')} on which {first.run} has no current answer.")
    file = next((quote(str(sheet.file)) for sheet in sheets if sheet.file), "")
    run = f" --run {quote(first.run)}" * (first.run not in ("", current))
    after = (
        f"when it comes back, skinlab import {folder} {file} --as labels{run}" if file else f"skinlab split {folder}"
    )
    return "\n".join([*lines, f"Next: {after}"])


def dealt_text(result: "Split") -> str:
    """What each part gained and holds."""
    added, held = (listed(f"{count:,} {part}" for part, count in side.items()) for side in (result.added, result.parts))
    head = f"Added {added}; no other item moved." if any(result.added.values()) else "Every item has its part already."
    looks = [f"Logged as a look at the test part, as they had answered already: {listed(result.looks)}."]
    return "\n".join([head, f"The parts hold {held}.", *looks * bool(result.looks), *result.notes])


def split_text(result: "Split", folder: str) -> str:
    """The same, and what follows."""
    return f"{dealt_text(result)}\nNext: skinlab judge {folder} --name JUDGE, or skinlab report {folder}"


def moved_text(moved: list[str], part: str, folder: str) -> str:
    """The items that moved."""
    done = (
        f"Moved to {part}, with their groups, and logged: {listed(moved)}." if moved else f"They are in {part} already."
    )
    return f"{done}\nNext: skinlab judge {folder} --name JUDGE"


def revealed_text(result: "Revealed", folder: str) -> str:
    """The disagreements on the test part, and what reading them cost."""
    differ = result.cases[~result.cases["agree"]].drop(columns=["agree", "costly"])
    return "\n".join(
        [
            f"{result.judge} differs from the people on {len(differ):,} of {counted(len(result.cases), 'test cell')}.",
            *(_table(differ, 200) if len(differ) else []),
            f"This reading is logged. No judge made from now on earns a permission from these {result.spent:,} items.",
            f"Next, before you measure a new judge: skinlab retire {folder} --why WHY",
        ]
    )


def retired_text(result: "Retired", folder: str) -> str:
    """What left the test part, and what took its place."""
    head = f"Moved {counted(len(result.items), 'item')} from test to dev."
    if result.sample is None:
        after = f"Next: skinlab import {folder} FILE --as items, then skinlab sample {folder}"
        return f"{head} No new item was drawn to replace them.\n{after}"
    return f"{head} New ones take their place.\n{sample_text(result.sample, folder)}"


def agenda_finding(agenda: pd.DataFrame) -> str:
    """How many disagreements there are, and how many are open."""
    return (
        f"The people disagree on {counted(len(agenda), 'cell')}. Still to settle: {(agenda['agreed'] == '').sum():,}."
    )


def agenda_text(agenda: pd.DataFrame, folder: str) -> str:
    """The open disagreements, worst first."""
    waiting = agenda[agenda["agreed"] == ""]
    head = agenda_finding(agenda)
    if waiting.empty:
        return f"{head}\nNext: skinlab guide {folder}"
    table = waiting[["item", "dimension"]].assign(harm=waiting["harm"].map(HARMS), answers=waiting["answers"])
    first = " ".join(map(quote, table.iloc[0, :2]))
    return "\n".join([head, *_table(table), f'Next: skinlab adjudicate {folder} {first} --value V --sentence "..."'])


def change_text(change: "GuideChange") -> str:
    """What an answer about a guide did."""
    if not change.meaning_changed:
        return f"Logged a rewording of {change.dimension}. Its ratings still hold."
    stale = listed(f"{count:,} of {name}" for name, count in change.stale.items()) or "none"
    return f"{change.dimension} is now at version {change.version}. Ratings that became stale: {stale}."


def changes_text(changes: "list[GuideChange]", folder: str) -> str:
    """The same for each, and what follows."""
    stale = any(change.stale for change in changes)
    after = f"a new run, then skinlab sheet {folder} --rater NAME" if stale else f"skinlab guide {folder} --out FILE"
    return "\n".join([*(map(change_text, changes) if changes else ["No guide has been edited."]), f"Next: {after}"])


def frozen_text(frozen: "Frozen", folder: str) -> str:
    """What was frozen, and where the study now stands."""
    return (
        f"Froze {frozen.quarter} in {folder}/quarters/{frozen.quarter}, with run {frozen.run or 'none'} and judge "
        f"{frozen.judge or 'none'}. The study is now in {frozen.next}.\n"
        f"Next: skinlab report {folder} --quarter {frozen.quarter}"
    )


def carried_text(result: "Carried", sheets: "list[Sheet]", folder: str, current: str) -> str:
    """The counts and bounds, why cells are unknown, and what went wrong."""
    lines = [result.summary, *(f"  {count:,} unknown: {_UNKNOWN[why]}." for why, count in result.why_unknown.items())]
    broken = result.cells[result.cells["state"] == "newly_wrong"].sort_values("costly", ascending=False, kind="stable")
    if len(broken):
        broken = broken.assign(costly=broken["costly"].map({True: "costly", False: ""})).drop(columns=["state", "why"])
        lines += ["Newly wrong:", *_table(broken.loc[:, (broken != "").any()], 10)]
    if sheets:
        return "\n".join([*lines, sheets_text(sheets, folder, current)])
    ask = f"carry {folder} --run {quote(result.run)} --rater NAME, for a sheet of the unknown cells"
    after = ask if "unrated" in result.why_unknown else f"gate {folder} --candidate {quote(result.run)}"
    return "\n".join([*lines, f"Next: skinlab {after}"])
