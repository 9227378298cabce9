"""Read a judge's verdicts on the test set, which spends it for later judges."""

from dataclasses import dataclass

import pandas as pd

from skinlab.analysis.comparison import reasons
from skinlab.analysis.leading import leading_judge
from skinlab.analysis.pairing import paired_on, positions
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.answer_key import standing
from skinlab.study.folder import Study
from skinlab.study.holdout import record_reading
from skinlab.study.ratings import labels


@dataclass(frozen=True)
class Revealed(Result):
    """A judge's answers beside the people's on the test set, disagreements first, and how many items that spent."""

    judge: str
    spent: int
    cases: pd.DataFrame  # item, dimension, reviewed, people, judge, agree, costly, people_reason, judge_reason
    is_split: bool = for_view()
    folder: str = for_view()


def reveal(study: Study, judge: str | None = None, *, why: str, who: str | None = None) -> Revealed:
    """List a judge's verdicts on the test set, or on the items that `init` set aside for it.

    The reading is logged. No judge made afterwards earns a permission from these items, and nothing done to them
    afterwards raises the permission of an earlier one.

    Parameters
    ----------
    study
        A study of your own.
    judge
        The judge's name. By default the one that study.toml names, or else the best on dev.
    why, who
        For the log. `who` is by default the account's name.

    Returns
    -------
    Revealed
        `cases` has a row for each cell, disagreements first.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-reveal", "invoices").study
    >>> sl.reveal(study, why="The judge is being replaced.").spent
    140
    """
    with study.writing():
        if not (judge := leading_judge(study, judge)):
            raise SkinlabError("The study has no judge, so there are no verdicts to read.")
        spent = record_reading(study, judge, why=why, who=who)
        pairs = paired_on(study, judge, study.items.index.isin(spent))
        cells = pairs.compared
        on = cells["on"].to_numpy()
        people = standing(study, "human", study.sources[judge].run)
        people = people[people["reason"] != ""]
        cases = cells[["item", "dimension"]].assign(
            reviewed=labels(cells["reviewed_code"].to_numpy(), on, study.dimensions),
            people=labels(cells["truth"].to_numpy(), on, pairs.scales),
            judge=labels(cells["given"].to_numpy(), on, pairs.scales),
            agree=cells["truth"] == cells["given"],
            costly=cells["costly"],
            people_reason=people["reason"].array.take(positions(cells, people), allow_fill=True, fill_value=""),
            judge_reason=reasons(study, judge, cells),
        )
    return Revealed(
        judge=judge,
        spent=len(spent),
        cases=cases.sort_values(["agree", "costly"], ascending=[True, False], ignore_index=True),
        is_split=bool((study.parts == "test").any()),
        folder=study.argument,
    )
