"""How two sides differ, and the cases behind it."""

from typing import Any

import pandas as pd

from skinlab.analysis.disagreements import Disagreements, Harm
from skinlab.analysis.pairing import PEOPLE
from skinlab.text import counted, joined
from skinlab.views import blocks as b
from skinlab.views import confusion
from skinlab.views.cases import case_blocks
from skinlab.views.figures import agreement, left_out
from skinlab.views.phrases import kappa_text

MOST_CASES = 5


def brief(result: Disagreements) -> list[b.Block]:
    """The counts, and the commonest disagreement."""
    return [b.Heading(confusion.commonest(result.confusion, result.reference, result.source)), b.Note(finding(result))]


def full(result: Disagreements) -> list[b.Block]:
    """The counts, the matrix and the worst cases."""
    differing = result.cases[result.cases["harm"] > Harm.AGREE]
    more = b.aside(b.and_more(max(len(differing) - MOST_CASES, 0)))
    return [b.Note(finding(result)), b.Chart(lambda: chart(result)), *cases(result, differing[:MOST_CASES]), more]


def finding(result: Disagreements) -> str:
    """How the two sides compare, what is left out, and what the figure is not."""
    figures = result.figures
    if result.reference != PEOPLE:
        same = f"{figures.counts.exact:,} of {counted(figures.counts.n, result.unit)} ({kappa_text(figures.kappa)})"
        return f"“{result.source}” and “{result.reference}” gave the same answer on {same}."
    sentences = [agreement(figures, result.unit, f"“{result.source}”")]
    if result.twins:
        sentences.append(f"Where it has no verdict, that is taken from {joined(result.twins)} (the same judge).")
    sentences.append(left_out(figures))
    if result.source_kind == "human":
        sentences.append(
            "Their own vote is part of the people's answer, which flatters them: choose one other person instead."
        )
    if result.source_kind == "judge" and result.part != "test":
        sentences.append("A permission rests on the test set alone, so the report's kappa can differ from this one.")
    return b.sentences(*sentences)


def cases(result: Disagreements, rows: pd.DataFrame) -> list[b.Case]:
    """Some rows of `result.cases`, each with what its raters saw and what every one of them said."""
    return case_blocks(rows, result.opinions, result.shown, joint=result.reference == PEOPLE)


def chart(result: Disagreements, *, clickable: bool = False) -> Any:
    """The confusion matrix. If `clickable`, its selection "cell" holds the `truth` and `given` that were clicked."""
    selection = confusion.cell_selection() if clickable else None
    matrix = confusion.confusion_matrix(
        result.confusion, judge=result.source, reference=result.reference, selection=selection
    )
    has_few_values = result.confusion["truth"].nunique() <= 3
    return matrix.properties(width={"step": 110}, height={"step": 60}) if has_few_values else matrix
