"""What was frozen, and where the study now stands."""

from pathlib import Path

from skinlab.text import command, counted
from skinlab.views import blocks as b
from skinlab.workflow.labelling.freezing import Frozen


def brief(result: Frozen) -> list[b.Block]:
    """The copy, the new quarter, and what was left open."""
    place = Path(result.folder, "quarters", result.quarter)
    blocks: list[b.Block] = [
        b.paragraph(
            f"Froze {result.quarter} in {place}, with run {result.run or 'none'} and judge {result.judge or 'none'}.",
            f"The study is now in {result.next}.",
        )
    ]
    if result.baseline:
        blocks.append(b.Paragraph(f"New runs are compared with {result.baseline}, the baseline."))
    if result.unsettled:
        unsettled = (
            f"The people still disagree on {counted(result.unsettled, 'case')} in the frozen quarter. To settle them "
            f"for later quarters: {command('adjudicate', result.folder)}"
        )
        blocks.append(b.Note(unsettled, b.Tone.WARN))
    return blocks


def full(result: Frozen) -> list[b.Block]:
    """The same, and how to get its report."""
    report = command("report", result.folder, "--quarter", result.quarter)
    return [*brief(result), b.NextStep("Write the quarter's report.", [report])]
