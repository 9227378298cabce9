"""One customer's morning and evening routine."""

from collections.abc import Iterator

import pandas as pd

from skinlab.skincare.routines import STEPS, Routine
from skinlab.views import blocks as b
from skinlab.views.phrases import named
from skinlab.views.screening import CAUTION


def brief(result: Routine) -> list[b.Block]:
    """The best product for each step."""
    lines = [
        f"{_title(time, step)}: {offers['name'].iloc[0] if len(offers) else 'left empty'}"
        for time, step, offers, _ in steps(result)
    ]
    return [b.Note(finding(result)), b.bullets(lines), b.aside(CAUTION)]


def full(result: Routine) -> list[b.Block]:
    """Each step's shortlist with its points, or why it is empty."""
    blocks: list[b.Block] = [b.Note(finding(result))]
    for time, step, offers, why_empty in steps(result):
        if offers.empty:
            blocks.append(b.Heading(f"{_title(time, step)}: left empty, as {why_empty}"))
            continue
        blocks.append(b.Heading(_title(time, step)))
        for offer in offers.itertuples():
            blocks += [b.paragraph(f"{offer.rank}. {offer.name} ({offer.item})"), b.bullets(offer.points)]
    return [*blocks, b.aside(CAUTION)]


def finding(result: Routine) -> str:
    """Whom the routine is for, what it leaves out for them, and where the scores are shaky."""
    profile = result.profile
    sentences = [f"A routine for {profile}."]
    if profile.pregnant:
        sentences.append(
            "For pregnancy it leaves out retinoids, and any product that may hold one. It screens for nothing else, "
            "such as salicylic acid or hydroquinone."
        )
    if profile.reactive:
        sentences.append("It leaves out strong AHAs and abrasives, and any product that may hold one.")
    if result.disputed:
        sentences.append(
            f"The experts themselves disagree on {named(result.disputed)}, so those scores are less certain."
        )
    return b.sentences(*sentences)


def steps(result: Routine) -> Iterator[tuple[str, str, pd.DataFrame, str]]:
    """In order, each step's time of day, its name, its shortlist, and why that is empty if it is."""
    shortlist = result.shortlist
    why_empty = result.empty.set_index(["time", "step"])["why"].to_dict()
    for time, step in STEPS:
        offers = shortlist[(shortlist["time"] == time) & (shortlist["step"] == step)]
        yield time, step.replace("_", " "), offers, why_empty.get((time, step), "")


def _title(time: str, step: str) -> str:
    return f"{time.capitalize()}, {step}"
