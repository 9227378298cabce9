"""What the rules find in customers' routines."""

from skinlab.skincare.audit import ROUTINE_RULES, Audit
from skinlab.text import counted
from skinlab.views import blocks as b
from skinlab.views.lint import under_rule


def brief(result: Audit) -> list[b.Block]:
    """The counts."""
    return [b.Note(finding(result), b.Tone.BAD if result.unsafe else b.Tone.GOOD)]


def full(result: Audit) -> list[b.Block]:
    """The counts, each rule's first findings, and each kind of gap."""
    blocks = brief(result)
    for name, rows in result.findings.groupby("rule", sort=False):
        lines = rows["item"] + " for " + rows["routine"] + ": " + rows["evidence"]
        blocks += under_rule(str(name), ROUTINE_RULES[str(name)], lines)
    gaps = result.gaps.groupby("gap", sort=False)["routine"].agg(["size", "first"])
    return [*blocks, b.table({"Gap": gaps.index, "Routines": gaps["size"], "Such as": gaps["first"]})]


def finding(result: Audit) -> str:
    """How many routines are unsafe or have a gap, and what they offer."""
    sentence = tally(result.routines, result.unsafe, result.gaps["routine"].nunique())
    sentence += f" They offer {counted(result.products_offered, 'product')}."
    if result.missing_profiles:
        sentence += f" No routine is given for {counted(result.missing_profiles, 'profile')}."
    return sentence


def tally(routines: int, unsafe: int, with_gap: int) -> str:
    """The three counts that the report keeps of an audit."""
    return (
        f"{unsafe:,} of {counted(routines, 'routine')} break a blocking rule, and {with_gap:,} leave a step or a "
        "concern uncovered."
    )
