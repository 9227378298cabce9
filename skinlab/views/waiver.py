"""A logged exception to one of the gate's checks."""

from skinlab.text import listed, one_line
from skinlab.views.blocks import Block, NextStep, paragraph
from skinlab.workflow.shipping.waivers import Waiver


def finding(waiver: Waiver) -> str:
    """Who waived what, until when and why."""
    text = f"{waiver.who} waived {waiver.check} on {listed(waiver.items)} until {waiver.until}: {waiver.why}"
    return one_line(text)


def brief(waiver: Waiver) -> list[Block]:
    """The waiver, and how long it holds."""
    if waiver.expired:
        return [paragraph(finding(waiver)), paragraph("It has expired.")]
    return [paragraph(finding(waiver)), paragraph("It holds while those answers stay the same.")]


def full(waiver: Waiver) -> list[Block]:
    """The same, and what to do with it."""
    if waiver.expired:
        return brief(waiver)
    return [*brief(waiver), NextStep("Run the gate again. If it runs in CI, commit log.jsonl, which holds the waiver.")]
