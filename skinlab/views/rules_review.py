"""What the rules judge stored."""

from skinlab.text import command, counted
from skinlab.views import blocks as b
from skinlab.workflow.catalogue import RulesReview


def brief(result: RulesReview) -> list[b.Block]:
    """The verdicts, counted."""
    return [
        b.paragraph(
            f'Stored "{result.source}", a review of {result.run} on {counted(result.items, "product")}:',
            f"{result.accepted:,} scores accepted, {result.rejected:,} rejected,",
            f"and {result.abstained:,} not judged, for lack of a usable ingredient list.",
        )
    ]


def full(result: RulesReview) -> list[b.Block]:
    """The same, with the next step."""
    return [*brief(result), b.NextStep("Compare it with the other judges.", [command("compare", result.folder)])]
