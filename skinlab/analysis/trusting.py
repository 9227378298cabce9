"""Can the judge be trusted? Its rank, its permission and the people's ceiling, as one answer."""

from dataclasses import dataclass
from typing import Literal

from skinlab.analysis.calibration import Calibration, calibration
from skinlab.analysis.ceiling import Ceiling, ceiling
from skinlab.analysis.leading import leading_judge
from skinlab.analysis.outlook import Outlook, outlook
from skinlab.analysis.permission import GRANTS, Permission
from skinlab.analysis.ranking import Ranking, rank_judges
from skinlab.analysis.triage import Triage, standing_triage
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.folder import Study
from skinlab.study.guide import require_answered


@dataclass(frozen=True)
class Trust(Result):
    """What one judge may do. `met` says whether that is at least `required`, and is None if nothing is."""

    judge: str
    permission: Permission
    required: Permission | None
    met: bool | None
    ranking: Ranking
    calibration: Calibration
    ceiling: Ceiling
    outlook: Outlook | None  # what a fit and triage would give, where the judge has no permission
    triage: Triage | None  # one that has been done and holds, in place of the outlook
    folder: str = for_view()


def trust(study: Study, judge: str | None = None, *, require: Literal["supervised", "gate"] | None = None) -> Trust:
    """Rank the judges, and say what one of them may do and whether the rubric or the judge needs the work.

    Parameters
    ----------
    study
        A study with people's labels and a judge.
    judge
        By default, the judge that study.toml names, or else the best on dev.
    require
        The permission that it must have. A judge that may work alone on no dimension does not meet it.

    Returns
    -------
    Trust
        It holds the results of `rank_judges`, `calibration` and `ceiling`.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.trust(sl.Study.open("skincare"), "judge-v3", require="supervised").met
    True
    """
    if require is not None and require not in GRANTS:
        raise SkinlabError(f'A judge cannot be required to be "{require}". Give supervised or gate.')
    ranking = rank_judges(study)
    require_answered(study)
    judge = leading_judge(study, judge)
    measured = calibration(study, judge)
    required = Permission(require) if require else None
    works_alone = bool(measured.dimensions["unattended"].any())
    done = None if works_alone else standing_triage(study)
    return Trust(
        judge=judge,
        permission=measured.permission,
        required=required,
        met=None if required is None else works_alone and measured.permission.rank >= required.rank,
        ranking=ranking,
        calibration=measured,
        ceiling=ceiling(study, judge),
        outlook=None if works_alone or done else outlook(study),
        triage=done,
        folder=study.argument,
    )
