"""The alternative annotator test, with a constant judge's result beside it."""

from skinlab.analysis.ceiling import SecondOpinion
from skinlab.views import blocks as b


def brief(result: SecondOpinion) -> list[b.Block]:
    """Whether the judge passes, and how little that says."""
    return [b.paragraph(finding(result))]


def full(result: SecondOpinion) -> list[b.Block]:
    """The same, with a row for each person."""
    people = result.judge.people
    if people.empty:
        return brief(result)
    columns = {
        "Person": people["person"],
        "Cases": people["items"],
        "The judge could stand in": ["yes" if won else "not shown" for won in people["won"]],
    }
    return [*brief(result), b.table(columns, most=20)]


def finding(result: SecondOpinion) -> str:
    """The test in a paragraph."""
    test = result.judge
    if test.people.empty:
        return b.sentences("The alternative annotator test could not be run.", test.note)
    verdict = "passes" if test.passed else "does not pass"
    return b.sentences(
        f"The judge could stand in for {test.people['won'].sum()} of {len(test.people)} people, so it {verdict} the "
        "alternative annotator test.",
        _constant_judge(result),
        _caution(result),
    )


def _constant_judge(result: SecondOpinion) -> str:
    habit = "accepts everything" if result.reviews else f"always gives {result.constant_answer}"
    sentence = f"A judge that {habit} could stand in for {result.constant.people['won'].sum()}"
    if not result.constant.passed:
        return f"{sentence}."
    return f"{sentence}, and passes too." if result.judge.passed else f"{sentence}, and passes."


def _caution(result: SecondOpinion) -> str:
    if not result.judge.passed:
        return "This test grants no permission."
    return (
        "Passing does not make it reliable, and grants no permission: the test gives the judge a head start for "
        "being cheaper, and is easy where people disagree or one answer prevails."
    )
