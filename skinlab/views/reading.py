"""What was read: the items, raters, dimensions and labels of a table, and what was left out."""

from collections.abc import Mapping

import pandas as pd

from skinlab.importing.reading import Reading
from skinlab.study.settings import Dimension
from skinlab.text import counted, joined, listed
from skinlab.views.blocks import Block, Bullets, Heading

_ENCODINGS = {"utf-8": "UTF-8", "windows-1252": "Windows-1252", "latin-1": "Latin-1"}
_MOST_NAMED = 12
_MOST_SCALES = 6


def brief(reading: Reading) -> list[Block]:
    """A line on the whole, and one for each thing to check."""
    return [Heading(headline(reading)), Bullets([*details(reading), *left_out(reading)])]


def full(reading: Reading) -> list[Block]:
    """There is no more to say."""
    return brief(reading)


def headline(reading: Reading) -> str:
    """For example "Read labels.csv (UTF-8): 48 ratings of 24 items."."""
    encoding = _ENCODINGS.get(reading.encoding, reading.encoding.upper())
    origin = ", ".join(filter(None, [reading.tool and f"from {reading.tool}", encoding]))
    file = f"{reading.file} ({origin})" if origin else reading.file
    return f"Read {file}: {counted(len(reading.ratings), 'rating')} of {counted(reading.items, 'item')}."


def details(reading: Reading, kind: str = "labels") -> list[str]:
    """The raters, the dimensions with their scales and counts, and what was assumed. A run is no person."""
    lines = [_people(reading)] if kind not in ("run", "anchors") else []
    if reading.judges:
        lines.append(f"Judges: {listed(reading.judges, _MOST_NAMED)}.")
    if names := [name for name in reading.scales if name]:
        lines.append(f"{'Dimension' if len(names) == 1 else 'Dimensions'}: {listed(names, 2 * _MOST_NAMED)}.")
    lines += scale_lines(reading.scales, reading.ratings)
    if reading.encoding and not reading.encoding.startswith(("utf", "ascii")):
        lines.append("The file is not in UTF-8. If names or labels look garbled, save it as CSV UTF-8.")
    return [*filter(None, lines), *_own_scales(reading), *_unanswered(reading), *reading.notes]


def left_out(reading: Reading) -> list[str]:
    """The columns that hold no ratings."""
    return [f"Columns not taken as ratings: {listed(reading.left_out)}."] if reading.left_out else []


def _people(reading: Reading) -> str:
    people = list(filter(None, reading.people))
    if not people:
        return ""
    if not reading.unnamed and len(people) <= _MOST_NAMED:
        return f"People: {listed(people, _MOST_NAMED)}."
    theirs = reading.ratings[~reading.ratings["rater"].isin(reading.judges)]
    each = theirs.groupby(["unit", "on"], sort=False).size()
    spread = f"{each.min():,}" if each.min() == each.max() else f"{each.min():,} to {each.max():,}"
    if reading.unnamed:
        return f"People: unnamed, {spread} for each item."
    return f"People: {len(people):,} ({listed(people, 3)}), {spread} for each item."


def scale_lines(scales: Mapping[str, Dimension], ratings: pd.DataFrame | None = None) -> list[str]:
    """One line for each distinct scale, with the dimensions that have it and how often each label was given."""
    users: dict[tuple[tuple[str, ...], bool], list[str]] = {}
    for name, scale in scales.items():
        users.setdefault((scale.values, scale.ordered), []).append(name)
    lines = []
    for (values, is_ordered), names in list(users.items())[:_MOST_SCALES]:
        subject = f"Scale of {listed(names, 6)}" if len(users) > 1 else "Scale"
        line = f"{subject}: {listed(values)} ({'ordered' if is_ordered else 'no order'})."
        if ratings is not None:
            these = ratings[ratings["dimension"].isin(names)] if len(users) > 1 else ratings
            is_review = (these["verdict"] != "").any()
            given = these["verdict" if is_review else "value"].value_counts().drop("", errors="ignore")
            given = given if is_review or not is_ordered else given.reindex(values).dropna().astype(int)
            if len(given):
                line += f" Counts: {listed((f'{label} ({count:,})' for label, count in given.items()))}."
        lines.append(line)
    if more := len(users) - len(lines):
        lines.append(f"And {counted(more, 'further scale')}.")
    return lines


def _own_scales(reading: Reading) -> list[str]:
    scored = reading.ratings[reading.ratings["raw"] != ""]
    ranges = scored["raw"].astype(float).groupby(scored["rater"].array, sort=False).agg(["min", "max"])
    return [
        f"{judge} scores on a scale of its own, from {low:g} to {high:g}." for judge, low, high in ranges.itertuples()
    ]


def _unanswered(reading: Reading) -> list[str]:
    rows = reading.ratings
    unanswered = rows["rater"][rows["status"].isin(["error", "abstain"])].value_counts()
    if len(unanswered) > _MOST_SCALES:
        return [f"{joined(unanswered.index, 3)} failed or abstained on {counted(unanswered.sum(), 'case')} in all."]
    return [
        f"{rater} failed or abstained on {count:,} of {counted((rows['rater'] == rater).sum(), 'case')}."
        for rater, count in unanswered.items()
    ]
