"""What a fit and triage would give, cheaply and with nothing stored: the way on from a judge that falls short."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from msgspec import structs

from skinlab.analysis.examples import CannotFit, Examples, examples_of, hear_judges, is_split, try_out
from skinlab.analysis.fit import best_answers
from skinlab.analysis.routing import LEAST_OWN_KAPPA, Measure
from skinlab.result import Result, for_view
from skinlab.stats import GAP
from skinlab.stats.estimate import ONE_SIDED
from skinlab.stats.fitting import Answers
from skinlab.study.answer_key import peoples_value
from skinlab.study.fitted import is_fitted
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.settings import Dimension, Thresholds
from skinlab.study.spelling import number

_FOLDS = 5
_MOST_CELLS = 2000


@dataclass(frozen=True)
class Outlook(Result):
    """A cross-validated forecast. It promises nothing: only `triage` on the test set does.

    `before` is the kappa of the `best` judge, and `fitted` that of a fit of all the `judges`; `kept` says that the fit
    does not beat that judge. `to_people` is the share of items that people would rate for a shown kappa of `goal`, and
    NaN where triage would save nothing. Where `order_inferred`, it holds once the scale's order is confirmed.
    """

    judges: list[str]
    best: str
    before: float
    fitted: float
    kept: bool
    goal: float
    to_people: float
    items: int
    order_inferred: bool
    noun: str = for_view("item")
    folder: str = for_view("")  # "" for a table
    bundled: bool = for_view(False)
    is_split: bool = for_view(False)
    has_costly_pairs: bool = for_view(False)
    stored: str = for_view("")  # a fitted judge that the study already has


@remembered
def outlook(study: Study) -> Outlook | None:
    """Say what a fit of the current run's judges, and triage, would give. It stores nothing and reads no test label.

    Parameters
    ----------
    study
        Its dev set is used; with no split, every labelled item that is not set aside.

    Returns
    -------
    Outlook or None
        None if the study has no judge, or too few labels to fit on.

    Examples
    --------
    >>> import skinlab as sl
    >>> ahead = sl.outlook(sl.Study.open("summaries"))
    >>> ahead.before < 0.6 < ahead.fitted
    True
    """
    try:
        examples = examples_of(study, hear_judges(study))
    except CannotFit:
        return None
    found = _forecast(examples, study.settings.thresholds.gate)
    stored = [name for name in study.names("judge") if is_fitted(study, name)]
    return found and replace(
        found,
        noun=study.settings.noun,
        folder=study.argument,
        bundled=study.bundled,
        is_split=is_split(study),
        has_costly_pairs=any(dimension.costly for dimension in study.dimensions.values()),
        stored=stored[-1] if stored else "",
    )


def table_outlook(rows: pd.DataFrame, scales: Mapping[str, Dimension], judges: Sequence[str]) -> Outlook | None:
    """The same for ratings with no study: item, dimension, rater and code (-1 for none), and perhaps group and raw."""
    rows = rows[rows["dimension"].isin(list(scales))]
    is_person = ~rows["rater"].isin(judges) & (rows["code"] != GAP)
    labelled = rows["item"][is_person].drop_duplicates()
    labelled = labelled.sample(min(len(labelled), _MOST_CELLS), random_state=0).sort_index()
    if not len(judges) or labelled.empty:
        return None
    item = pd.Index(labelled).get_indexer(rows["item"])
    rows = rows[item >= 0]
    is_person = is_person[item >= 0].to_numpy()
    item = item[item >= 0]
    on = pd.Index(list(scales)).get_indexer(rows["dimension"])
    code = rows["code"].to_numpy()
    shape = (len(labelled), len(scales))

    votes = np.zeros((*shape, max(len(scale.values) for scale in scales.values())), dtype=int)
    np.add.at(votes, (item[is_person], on[is_person], code[is_person]), 1)
    is_ordered = np.tile([scale.ordered for scale in scales.values()], len(labelled))
    truth = peoples_value(votes.reshape(-1, votes.shape[-1]), is_ordered).reshape(shape)

    judge = pd.Index(list(judges)).get_indexer(rows["rater"])
    place = (item[judge >= 0], on[judge >= 0], judge[judge >= 0])
    verdicts = np.full((*shape, len(judges)), GAP, dtype=np.int8)
    verdicts[place] = code[judge >= 0]
    measured = {column: np.full(verdicts.shape, np.nan) for column in ("raw", "confidence")}
    for column in measured.keys() & set(rows.columns):
        measured[column][place] = np.array([number(str(text)) for text in rows[column][judge >= 0]], dtype=float)
    groups = np.zeros(len(labelled), dtype=int)
    groups[item] = pd.factorize(rows["group" if "group" in rows else "item"])[0]

    answers = Answers(verdicts, verdicts, measured["raw"], measured["confidence"], np.arange(len(judges)))
    examples = Examples(pd.Index(labelled), list(judges), answers, truth, groups, np.ones(len(labelled)), dict(scales))
    is_answered = ((verdicts != GAP) | ~np.isnan(answers.raw)).any(axis=-1)
    examples = examples.take(((truth != GAP) & is_answered).any(axis=1))
    return _forecast(examples, Thresholds().gate) if examples.is_enough else None


def _forecast(examples: Examples, goal: float) -> Outlook | None:
    is_inferred = any(scale.ordered and scale.order_inferred for scale in examples.dimensions.values())
    as_steps = {name: structs.replace(scale, order_inferred=False) for name, scale in examples.dimensions.items()}
    examples = replace(examples.at_most(_MOST_CELLS), dimensions=as_steps)
    trial = try_out(examples, _FOLDS)
    kappa = examples.kappa(trial.prediction.codes)
    if math.isnan(kappa.value):
        return None
    to_people = math.nan
    if kappa.lower() >= LEAST_OWN_KAPPA:
        routing = examples.routing(trial.prediction)
        if shown := routing.shown(Measure.KAPPA, goal, ONE_SIDED):
            to_people = routing.sent(shown[-1])
    return Outlook(
        judges=examples.members,
        best="" if trial.best == GAP else examples.members[trial.best],
        before=examples.kappa(best_answers(examples, trial)).value,
        fitted=kappa.value,
        kept=trial.is_kept,
        goal=goal,
        to_people=to_people,
        items=len(examples.items),
        order_inferred=is_inferred,
    )
