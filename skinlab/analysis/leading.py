"""Which judge a page is about when nobody has chosen one."""

import math
from dataclasses import replace

from skinlab.analysis.pairing import Pairs, paired_where_labelled
from skinlab.errors import SkinlabError
from skinlab.stats import draw
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.memory import remembered
from skinlab.study.spelling import among

NO_JUDGE = "The study has no judge. Add one with `skinlab import --as judge` or `skinlab judge`."


def distinct_judges(study: Study) -> list[str]:
    """One source for each judge that has answered, newest first: the one that study.toml names, or else its newest.

    A judge's sources about the current run go before its others.
    """
    chosen, run = study.settings.current.judge, study.run()
    answered = [study.sources[name] for name in reversed(study.names("judge")) if study.has_answered(name)]
    names: dict[str, str] = {}
    for source in sorted(answered, key=lambda source: (source.name != chosen, source.run not in ("", run))):
        names.setdefault(source.identity, source.name)
    return [source.name for source in answered if source.name in names.values()]


@remembered
def open_pairs(study: Study, judge: str) -> Pairs:
    """A judge against the people on the labelled items that may be listed, and so tuned on: all but the test set."""
    pairs = paired_where_labelled(study, judge)
    is_open = ~among(pairs.cells["item"], sealed_items(study))
    return replace(pairs, cells=pairs.cells[is_open & (pairs.cells["weight"] > 0)])


@remembered
def merit(study: Study, judge: str) -> tuple[bool, float]:
    """What judges are ordered by: whether it answered nearly all of the open cells, then its kappa on them."""
    pairs = open_pairs(study, judge)
    kappa = draw(pairs.tables()).value
    if math.isnan(kappa):
        return False, -math.inf
    unanswered = pairs.cells["state"].isin(["error", "abstain", "missing"]).mean()
    return bool(unanswered <= study.settings.thresholds.failed_calls), kappa


def leading_judge(study: Study, name: str | None = None) -> str:
    """The judge that commands, notebooks and the report are about, unless they are told otherwise.

    Parameters
    ----------
    study
        Any study.
    name
        A judge's name, which is checked and returned.

    Returns
    -------
    str
        The judge that study.toml names, or else the best on dev; "" if there is none. A tie goes to the newest. The
        test set has no say, or the winner's figure on it would be flattered.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.leading_judge(sl.Study.open("skincare"))
    'judge-v3'
    """
    if name or study.settings.current.judge:
        return study.judge(name)
    rivals = [judge for judge in distinct_judges(study) if study.sources[judge].run in ("", study.run())]
    if len(rivals) < 2:
        return next(iter(rivals), study.judge())
    return max(rivals, key=lambda judge: merit(study, judge))


def required_judge(study: Study, name: str | None = None) -> str:
    """The same, where nothing can be done without a judge."""
    if judge := leading_judge(study, name):
        return judge
    raise SkinlabError(NO_JUDGE)
