"""A triage's queue as raters' workbooks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skinlab.analysis.queueing import Reason
from skinlab.analysis.triage import Triage
from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.spelling import name_key
from skinlab.workflow.labelling.handout import Sheet, write_sheets


def write_queue_sheets(
    study: Study, triage: Triage, raters: str | Sequence[str], *, out: str | Path = "sheets"
) -> list[Sheet]:
    """Deal a triage's queue among raters, each item to one of them, and write their workbooks.

    The riskiest items come first. Spot checks are mixed in, and no sheet says why an item is there.

    Parameters
    ----------
    study, triage
        A study, and what `triage` gave for it.
    raters
        One name, or several.
    out
        The folder for the workbooks. No file is overwritten.

    Returns
    -------
    list of Sheet
        As `write_sheets` gives them; none for a rater whose share is empty.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("mine", "summaries").study
    >>> result = sl.triage(study, sl.fit(study, "fitted").judge)
    >>> sum(sheet.items for sheet in sl.write_queue_sheets(study, result, ["Ana", "Ben"])) == result.to_people
    True
    """
    names = list({name_key(name): name for name in ([raters] if isinstance(raters, str) else raters)}.values())
    if not names:
        raise SkinlabError("Name at least one rater.")
    queue = triage.queue
    is_spot_check = (queue["why"] == Reason.SPOT_CHECK).to_numpy()
    places = np.where(is_spot_check, np.random.default_rng(0).random(len(queue)) * len(queue), np.arange(len(queue)))
    items = queue["item"].iloc[np.argsort(places, kind="stable")].tolist()
    return [
        sheet
        for turn, name in enumerate(names[: len(items)])
        for sheet in write_sheets(
            study, name, out=out, run=triage.run or None, direct=not triage.reviews, items=items[turn :: len(names)]
        )
    ]
