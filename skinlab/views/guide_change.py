"""What a change of wording did, or would do, to the ratings."""

from collections.abc import Mapping, Sequence

from skinlab.study.guide import GuideChange
from skinlab.text import command, counted, listed
from skinlab.views import blocks as b


def brief(result: GuideChange) -> list[b.Block]:
    """The new version and what went stale, or that nothing did."""
    if not result.meaning_changed:
        return [b.Paragraph(f"Logged a rewording of {result.dimension}. Its ratings still hold.")]
    stale = _by_source(result.stale) or "none"
    return [b.Paragraph(f"{result.dimension} is now at version {result.version}. Ratings that became stale: {stale}.")]


def full(result: GuideChange) -> list[b.Block]:
    """The same."""
    return brief(result)


def together(changes: Sequence[GuideChange], folder: str) -> list[b.Block]:
    """Several changes, and what follows."""
    blocks = [block for change in changes for block in brief(change)] or [b.Paragraph("No guide has been edited.")]
    if any(change.stale for change in changes):
        sheet = command("sheet", folder, "--rater", "NAME")
        return [*blocks, b.NextStep("Have the dimension scored and labelled again.", [sheet])]
    return [*blocks, b.NextStep("Write out the guide for the raters.", [command("guide", folder, "--out", "FILE")])]


def warning(dimension: str, at_stake: Mapping[str, int]) -> str:
    """What a changed meaning would cost, from `ratings_at_stake`."""
    if not at_stake:
        return f"Nobody has rated {dimension} yet, so a new meaning costs nothing."
    return (
        f"{counted(sum(at_stake.values()), 'rating')} of {dimension} will go stale: {_by_source(at_stake)}. "
        "They will count in no figure, and the dimension must be scored and labelled again."
    )


def _by_source(counts: Mapping[str, int]) -> str:
    return listed(f"{count:,} of {name}" for name, count in counts.items())
