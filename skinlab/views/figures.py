"""A judge's counts and kappas in words and as columns, for every view that shows them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from skinlab.analysis.permission import Figures, Permission
from skinlab.text import counted
from skinlab.views.blocks import out_of, sentences
from skinlab.views.phrases import kappa_text
from skinlab.views.theme import BAD, FAIR, GOOD, NOT_MEASURED, UNKNOWN, UNSURE, Label

PERMISSIONS: dict[str, Label] = {
    Permission.GATE: Label("May gate", GOOD, "It may check every change, on the dimensions where it may work alone."),
    Permission.SUPERVISED: Label(
        "Supervised", FAIR, "It may work alone, except on safety and on any dimension where it falls short."
    ),
    Permission.NOT_SHOWN: Label("Not yet shown", UNSURE, "Have a person review its verdicts, and keep labelling."),
    Permission.NOT_HELD_OUT: Label(
        "Not held out",
        UNKNOWN,
        "Have a person review its verdicts, and measure it on a test set that it was not tuned on.",
    ),
    Permission.UNRELIABLE: Label("Unreliable", BAD, "Do not let it decide alone."),
}
STATISTICS = {"auc": "AUC", "rank_correlation": "rank correlation"}


def permission_labels(permissions: Iterable[str], compared: Iterable[int]) -> list[Label]:
    """A label for each permission; "Not measured" where no cell was compared."""
    return [PERMISSIONS[key] if n else NOT_MEASURED for key, n in zip(permissions, compared, strict=True)]


def kappa_name(figures: Figures) -> str:
    """The heading of a kappa. It says "quadratic" only if every dimension's is."""
    return "Quadratic kappa" if figures.quadratic and figures.counts.too_high is not None else "Kappa"


def kappa_said(figures: Figures) -> str:
    """Kappa with its interval, and which kappa it is: "quadratic kappa 0.80, 0.69 to 0.88"."""
    text = kappa_text(figures.kappa)
    if figures.quadratic:
        text = f"quadratic {text}"
    if figures.weighted:
        text += ", weighted for the sampling"
    return text


def agreement(figures: Figures, unit: str = "score", who: str = "The judge") -> str:
    """How a judge's answers compare with the people's: counts first, then kappa."""
    tally = figures.counts
    if not tally.n:
        return f"{who} gave no answer that can be compared with the people's."
    text = f"{who} {hits_and_misses(figures, unit)} ({kappa_said(figures)})."
    if tally.bad is not None and tally.good is not None:
        return text
    return sentences(text, _on_applying(figures), _on_order(figures))


def hits_and_misses(figures: Figures, unit: str) -> str:
    """What a judge did, in counts: "caught 9 of 10 bad scores and wrongly flagged 2 of 90 good ones"."""
    tally = figures.counts
    if tally.bad is not None and tally.good is not None:
        caught = f"had no bad {unit} to catch"
        if tally.bad:
            caught = f"caught {tally.caught:,} of {counted(tally.bad, f'bad {unit}')}"
        flagged = "had no good one to flag"
        if tally.good:
            flagged = f"wrongly flagged {tally.false_alarms:,} of {counted(tally.good, 'good one')}"
        return f"{caught} and {flagged}"
    matched = f"matched the people on {tally.exact:,} of {counted(tally.n, unit)}"
    if tally.too_high or tally.too_low:
        matched += f", and was too high on {tally.too_high:,} and too low on {tally.too_low:,}"
    return matched


def _on_applying(figures: Figures) -> str:
    tally = figures.counts
    if not figures.applies:
        return ""
    lead = "They were also compared on"
    if tally.too_high is not None and tally.too_low is not None:
        lead = f"On {tally.n - tally.exact - tally.too_high - tally.too_low:,} they differ over"
    return f"{lead} whether the dimension applies at all ({kappa_text(figures.applies)})."


def _on_order(figures: Figures) -> str:
    if not figures.plain:
        return ""
    return (
        f"If the numbers are only codes for categories, a near miss earns nothing (plain {kappa_text(figures.plain)})."
    )


def left_out(figures: Figures) -> str:
    """The cells that are in no figure, and why; "" if there are none."""
    tally = figures.counts
    reasons = {
        "where the judge failed or abstained": tally.failed - tally.missing,
        "that it has not judged": tally.missing,
        "where the people are split": tally.open,
        "where the item or the guide changed between the two ratings": tally.stale,
    }
    found = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
    return f"Not compared: {'; '.join(found)}." if found else ""


def count_columns(rows: pd.DataFrame) -> dict[str, Any]:
    """Caught and false alarms where there is a bad class, and else matches, from rows with the fields of `Counts`."""
    return {
        "Bad ones caught": out_of(rows["caught"], rows["bad"]),
        "False alarms": out_of(rows["false_alarms"], rows["good"]),
        "Same answer": out_of(rows["exact"].mask(rows["bad"].notna()), rows["n"]),
        "Within one": out_of(rows["within_one"], rows["n"]),
    }


def lost_columns(rows: pd.DataFrame) -> dict[str, Any]:
    """The cells that are in no figure, from rows with the fields of `Counts`. A column of zeros is left out."""
    lost = {
        "Failed": rows["failed"] - rows["missing"],
        "Not judged": rows["missing"],
        "People split": rows["open"],
        "Stale": rows["stale"],
    }
    return {name: cells for name, cells in lost.items() if cells.any()}
