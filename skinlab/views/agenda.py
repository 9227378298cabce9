"""The people's disagreements, from the table that `sl.agenda` returns."""

import pandas as pd

from skinlab.text import command, counted
from skinlab.views import blocks as b
from skinlab.views.cases import HARMS

MOST_ROWS = 25


def finding(agenda: pd.DataFrame) -> str:
    """How many disagreements there are, and how many are open."""
    waiting = (agenda["agreed"] == "").sum()
    return f"The people disagree on {counted(len(agenda), 'case')}. Still to settle: {waiting:,}."


def full(agenda: pd.DataFrame, folder: str) -> list[b.Block]:
    """The open disagreements, worst first, and the command that settles the first."""
    waiting = agenda[agenda["agreed"] == ""]
    if waiting.empty:
        return [b.Paragraph(finding(agenda)), b.NextStep("Read the labelling guide.", [command("guide", folder)])]
    columns = {
        "Item": waiting["item"],
        "Dimension": waiting["dimension"],
        "Harm": [HARMS[harm] for harm in waiting["harm"]],
        "Answers": waiting["answers"],
    }
    return [b.Paragraph(finding(agenda)), b.table(columns, most=MOST_ROWS), settle_first(waiting, folder)]


def settle_first(cells: pd.DataFrame, folder: str, *options: str) -> b.NextStep:
    """The command that settles the first of these cells."""
    first = cells.iloc[0]
    decision = ["--value", "VALUE", "--sentence", "WHY"]
    settle = command("adjudicate", folder, first["item"], first["dimension"], *decision, *options)
    return b.NextStep("Agree on the right value, and on a sentence for the guide that settles such cases.", [settle])
