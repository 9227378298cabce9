"""What became of a job: how far it got, why items failed, and what it cost."""

from typing import TYPE_CHECKING

from skinlab.llm.planning import LABELLED
from skinlab.llm.running import Rated
from skinlab.text import counted
from skinlab.views import blocks as b
from skinlab.views import summary as summary_view
from skinlab.views.forecast import money

if TYPE_CHECKING:
    from skinlab.analysis.summary import Summary


def finding(rated: Rated) -> str:
    """The counts and the cost."""
    subject = f"{rated.source}, on run {rated.run}" if rated.run else rated.source
    return (
        f"{subject}: {rated.ok:,} of {counted(rated.items, 'item')} done ({rated.cached:,} needed no call), "
        f"{counted(rated.errors - rated.not_tried, 'error')}. Spent now: {money(rated.cost)}."
    )


def brief(rated: Rated) -> list[b.Block]:
    """The counts, and why it is not finished."""
    blocks: list[b.Block] = [b.Note(finding(rated), b.Tone.GOOD if rated.is_finished else b.Tone.WARN)]
    if rated.stopped:
        blocks.append(b.Paragraph(f"Stopped. {rated.stopped}"))
    return [*blocks, summary_view.causes(rated.causes)]


def _remarks(rated: Rated) -> list[str]:
    remarks = []
    if rated.not_tried:
        remarks.append(f"No reply yet for {counted(rated.not_tried, 'item')}.")
    if rated.waiting:
        remarks.append(f"In a batch: {counted(rated.waiting, 'item')}. Run the same command later to collect.")
    if rated.errors:
        remarks.append("Running it again under this name asks only for what is missing.")
    if rated.model_version:
        remarks.append(f"Answered by {rated.model_version}.")
    if rated.skipped:
        remarks.append(f'Left out, as "{rated.run}" has no current answer: {counted(rated.skipped, "item")}.')
    if rated.flipped:
        remarks.append(f"On {counted(rated.flipped, 'pair')} the winner changed with the order, so there is no winner.")
    if rated.misquoted:
        remarks.append(
            f"In {counted(rated.misquoted, 'rating')} the model quoted text that is not in the input. Those are "
            "marked in `evidence`."
        )
    if rated.part == LABELLED:
        remarks.append("The study has no split, so the judge took the items that people rated.")
    return remarks


def full(rated: Rated) -> list[b.Block]:
    """The same, with all that is worth a remark."""
    return [*brief(rated), *map(b.Paragraph, [*_remarks(rated), *rated.notes])]


def with_summary(rated: Rated, summary: "Summary | None") -> list[b.Block]:
    """The job, what its source now holds and, once it is finished, what comes next."""
    if summary is None or not rated.ok:
        return full(rated)
    blocks = [*full(rated), *summary_view.tallies(summary), *summary_view.trust(summary)]
    if rated.is_finished:
        blocks += summary_view.next_steps(summary)
    return blocks
