"""A screened catalogue, and a check of its product pages. Both are tables, a row for each product."""

import pandas as pd

from skinlab.skincare.families import FAMILIES, HAZARDS, Presence
from skinlab.skincare.products import Availability, Formula
from skinlab.text import command, counted
from skinlab.views import blocks as b
from skinlab.views.lint import first_few

CAUTION = "These are screening rules, not medical advice."


def screened(found: pd.DataFrame) -> list[b.Block]:
    """Each family's counts, and the first products with a hazard or with no usable list."""
    product = "row " + found.index.to_series().astype("str") + ", " + found["name"].astype("str")
    unusable = product[~found["usable"]]
    counts = {state.capitalize(): (found[list(FAMILIES)] == state).sum() for state in Presence}
    blocks: list[b.Block] = [
        b.Note(f"Screened {counted(len(found), 'product')}; {len(unusable):,} could not be checked in full."),
        b.table({"Family": FAMILIES, **counts}),
    ]
    for family in HAZARDS:
        lines = (product + " (" + found[f"{family}_why"].astype("str") + ")")[found[family] == Presence.PRESENT]
        blocks += first_few(f"{family}: {len(lines):,}", lines)
    return [*blocks, *first_few(f"no usable ingredient list: {len(unusable):,}", unusable), b.aside(CAUTION)]


def figures(found: pd.DataFrame) -> pd.DataFrame:
    """The columns of a screening that go into JSON."""
    matched = [[{"family": match.family, "words": match.words} for match in row] for row in found["matches"]]
    return found.drop(columns=["text", "listed", "aha_percent"]).assign(matches=matched)


def checked_pages(pages: pd.DataFrame, study: str) -> list[b.Block]:
    """The products whose pages are gone, differ, or could not be read."""
    stock = pages["availability"]
    formula = pages["ingredients"]
    is_unknown = (stock == Availability.UNKNOWN) | (formula == Formula.UNKNOWN)
    kinds = {
        "Gone": stock == Availability.GONE,
        "Out of stock": stock == Availability.OUT_OF_STOCK,
        "Another formula": formula == Formula.DIFFERENT,
        "Stock or formula unknown": is_unknown & (stock != Availability.GONE),
    }
    agreeing = ((stock == Availability.IN_STOCK) & (formula == Formula.SAME)).sum()
    lines = pages["item"] + " " + pages["url"] + " " + pages["detail"]
    return [
        b.Note(f"Checked {counted(len(pages), 'product')}: {agreeing:,} in stock with the same formula."),
        *(block for title, where in kinds.items() for block in first_few(f"{title}: {where.sum():,}", lines[where])),
        b.NextStep("The results are in pages.csv. See which of them block publishing.", [command("lint", study)]),
    ]
