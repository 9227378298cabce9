"""A judge's disagreements on the test set, and what reading them cost."""

from skinlab.text import command, counted, shortened
from skinlab.views import blocks as b
from skinlab.workflow.labelling.revealing import Revealed

MOST_ROWS = 200
COLUMNS = {
    "item": "Item",
    "dimension": "Dimension",
    "reviewed": "Reviewed",
    "people": "People",
    "judge": "Judge",
    "people_reason": "People's reason",
    "judge_reason": "Judge's reason",
}


def brief(result: Revealed) -> list[b.Block]:
    """How many disagreements there are, and the price."""
    return [_heading(result), _price(result)]


def full(result: Revealed) -> list[b.Block]:
    """The same, with the disagreements."""
    differing = result.cases.loc[~result.cases["agree"], list(COLUMNS)].rename(columns=COLUMNS)
    renewal = b.NextStep(
        "Before you measure a new judge, replace these items.",
        [command("retire", result.folder, "--why", "Their verdicts were read.")],
    )
    if not result.is_split:
        renewal = b.NextStep(
            "Split the study. These items can still test the judges that you already have.",
            [command("split", result.folder)],
        )
    return [_heading(result), b.table(differing, most=MOST_ROWS), _price(result), renewal]


def _heading(result: Revealed) -> b.Heading:
    differing = int((~result.cases["agree"]).sum())
    cells = counted(len(result.cases), "test cell")
    return b.Heading(f"{shortened(result.judge)} differs from the people on {differing:,} of {cells}")


def _price(result: Revealed) -> b.Note:
    return b.Note(
        f"This is logged. A judge made from now on cannot earn a permission on these {result.spent:,} items. Moving "
        "them or changing their labels can lower an existing judge's permission, but never raise it.",
        b.Tone.WARN,
    )
