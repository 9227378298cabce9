"""The labels that are worth a second look, and how much weight the list can bear."""

from skinlab.analysis.routing import LEAST_OWN_KAPPA
from skinlab.analysis.suspects import SuspectLabels
from skinlab.text import counted, joined, percent
from skinlab.views import blocks
from skinlab.views.blocks import Block, Heading, Note, Table, Tone, aside, paragraph
from skinlab.views.phrases import SIMULATED, kappa_text

MOST_LISTED = 15


def headline(suspects: SuspectLabels) -> str:
    """How many labels the judges contradict."""
    checked = counted(suspects.labels, "dev label")
    if suspects.table.empty:
        return f"The judges contradict none of {checked}"
    return f"The judges doubt {len(suspects.table):,} of {checked}"


def finding(suspects: SuspectLabels) -> str:
    """What the list rests on, and how to read it."""
    text = f"A cross-validated fit of {joined(suspects.judges)} checked them ({kappa_text(suspects.kappa)})."
    if suspects.table.empty:
        return text
    return f"{text} The likeliest slips come first. Many will be right all the same, so let an expert look again."


def table(suspects: SuspectLabels, most: int | None = MOST_LISTED) -> Table:
    """The top of the list."""
    rows = suspects.table
    columns = {
        suspects.noun.capitalize(): rows["item"],
        "Dimension": rows["dimension"],
        "Under review": rows["reviewed"],
        "People said": rows["label"],
        "Chance that is right": map(percent, rows["chance"]),
        "Likelier value": rows["likelier"] + " (" + rows["likelier_chance"].map(percent).astype("str") + ")",
    }
    return blocks.table(columns, most=most)


def brief(suspects: SuspectLabels) -> list[Block]:
    """The count, and a warning if the judges are too weak to go by."""
    found: list[Block] = [
        Heading(headline(suspects)),
        paragraph(finding(suspects), SIMULATED if suspects.simulated else ""),
    ]
    if len(suspects.table) and not suspects.kappa.low >= LEAST_OWN_KAPPA:
        found.append(Note("These judges may be no better than chance, so their doubts say little.", Tone.WARN))
    return found


def full(suspects: SuspectLabels) -> list[Block]:
    """The count and the list."""
    why_dev = "The test set is never listed: correcting only the labels that a judge disputes would inflate its kappa."
    return [*brief(suspects), table(suspects), aside(why_dev)]
