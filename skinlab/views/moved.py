"""The items that `sl.move` took to another part."""

from collections.abc import Sequence

from skinlab.text import command, listed
from skinlab.views import blocks as b
from skinlab.views.phrases import SET_NAMES


def full(moved: Sequence[str], part: str, folder: str) -> list[b.Block]:
    """Which items moved, and what that does not change."""
    if not moved:
        return [b.Paragraph("Nothing had to move.")]
    return [
        b.paragraph(
            f"Moved to the {SET_NAMES.get(part, part)} set, with the rest of their groups: {listed(moved)}.",
            "The move is logged. They still count in the figures of any judge that was tested on them.",
        ),
        b.NextStep("Try a judge that learns from them.", [command("judge", folder, "--name", "NAME")]),
    ]
