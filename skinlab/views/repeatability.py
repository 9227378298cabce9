"""How often repeats of one judge or run differ."""

from skinlab.analysis.repeatability import Repeatability
from skinlab.text import counted, joined
from skinlab.views import blocks as b
from skinlab.views.phrases import SIMULATED


def finding(result: Repeatability) -> str:
    """The count that differs, then the kappa."""
    differ = int(result.dimensions["differ"].sum())
    kappa = b.Interval(result.kappa.value, result.kappa.low, result.kappa.high)
    sentence = (
        f"{joined(result.sources)} differ on {differ:,} of {counted(result.same.n, 'answer')}. "
        f"Kappa between them: {kappa}."
    )
    if result.unanswered:
        sentence += f" Left out: {counted(result.unanswered, 'case')} with fewer than two answers."
    return sentence


def brief(result: Repeatability) -> list[b.Block]:
    """The finding."""
    return [b.Paragraph(finding(result))]


def full(result: Repeatability) -> list[b.Block]:
    """The finding, and each dimension."""
    rows = result.dimensions
    columns = {
        "Dimension": rows["dimension"],
        "Differ": b.out_of(rows["differ"], rows["n"]),
        "Kappa": b.intervals(rows, "kappa", ""),
    }
    blocks = [*brief(result), b.table(columns)]
    if result.simulated:
        blocks.append(b.aside(SIMULATED))
    return blocks
