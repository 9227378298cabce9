"""A judge made from stored judges and the dev labels, with no model call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skinlab.analysis.effort import hours
from skinlab.analysis.examples import (
    MOST_CELLS,
    Examples,
    Trial,
    examples_of,
    hear_judges,
    is_labelled,
    is_split,
    model_from,
    try_out,
)
from skinlab.analysis.pairing import confusion
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats import GAP, Estimate, draw
from skinlab.stats.counts import Array
from skinlab.stats.fitting import Model
from skinlab.study import fitted
from skinlab.study.folder import Study
from skinlab.study.holdout import record_looks
from skinlab.study.members import Heard
from skinlab.study.memory import remembered

_FOLDS_FOR_MEMBERS = 5
_CELLS_FOR_MEMBERS = 4000
_FEWEST_FOR_A_READING = 3
_NO_VALUES = "No member gave values on the rubric's scales."


@dataclass(frozen=True)
class Fit(ChartedResult):
    """A fitted judge. Its figures are cross-validated on the items that it was fitted on, and grant nothing.

    Attributes
    ----------
    judge
        Its name in the study; "" for a fit that was only tried.
    kappa, before
        Its kappa against the people, and that of the `best` member.
    kept
        Whether the fit did not beat that member, whose answers then stand as they are.
    members
        A row for each: judge, kappa, low, high, say (its share of the weight), adds (the kappa that is lost without
        it), cost (US dollars for an item, NaN if unknown), and waiting (items that the fit cannot answer until it has).
    dimensions
        A row for each: dimension, before, kappa, and their intervals.
    readings
        Where a member's value is mostly read as another: judge, dimension, said, read_as, cells.
    cuts
        Where one member's own score settles a dimension: judge, dimension, value, and the score that it starts from,
        going up, or down if `reversed`.
    confusion
        stage ("before" or "after"), dimension, truth, given, count.
    curve
        What sending the most doubtful items to people would give: to_people (a share), hours (for the `unlabelled`
        items), kappa, low, high, agreement (on the items that the judge settles) and kappa_at_random.
    """

    judge: str
    part: str
    items: int
    kappa: Estimate
    best: str
    before: Estimate
    kept: bool
    members: pd.DataFrame
    dimensions: pd.DataFrame
    readings: pd.DataFrame
    cuts: pd.DataFrame
    confusion: pd.DataFrame
    curve: pd.DataFrame
    unlabelled: int
    simulated: bool
    noun: str = for_view()
    folder: str = for_view()
    bundled: bool = for_view()


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit with all that went into it."""

    heard: Heard
    examples: Examples
    trial: Trial
    model: Model


def fit(study: Study, name: str | None = None, judges: Sequence[str] | None = None) -> Fit:
    """Make a judge from stored judges and the people's labels. It calls no model, and never sees a test label.

    Judges are often right about the order and wrong about the level, and different judges make different mistakes.
    The fit weighs them and moves their scale to the people's. It is then a judge like any other, and answers for new
    items and runs once its members have.

    Parameters
    ----------
    study
        Its dev set is fitted on; with no split, every labelled item that is not set aside.
    name
        The name to store the judge under. With none, the fit is only tried, and the study is not changed.
    judges
        Its members. By default, all the judges of the current run.

    Returns
    -------
    Fit
        Cross-validated figures, and what each member adds and costs.

    Examples
    --------
    >>> import skinlab as sl
    >>> tried = sl.fit(sl.Study.open("summaries"))
    >>> tried.before.value < 0.6 < tried.kappa.value
    True
    """
    asked = (judges,) if isinstance(judges, str) else tuple(judges or ())
    if name is None:
        return _described(study, asked)
    with study.writing():
        made = fitted_from(study, asked)
        result = _described(study, asked)
        recipe = recipe_from(study, made)
        if name not in study.sources:
            record_looks(study)
            fitted.store(study, name, recipe, made.heard, made.trial.prediction.codes)
            record_looks(study)
        elif study.sources[name].fingerprint != recipe.fingerprint:
            raise SkinlabError(f'The study already has another source called "{name}". Give this fit another name.')
    return replace(result, judge=name)


@remembered
def fitted_from(study: Study, judges: tuple[str, ...]) -> Fitted:
    """Fit these judges, or by default all, and cross-validate the fit."""
    heard = hear_judges(study, judges)
    examples = examples_of(study, heard).at_most(MOST_CELLS)
    trial = try_out(examples)
    return Fitted(heard, examples, trial, model_from(examples, trial))


def recipe_from(study: Study, made: Fitted) -> fitted.Recipe:
    """A fit as it is stored."""
    return fitted.Recipe(
        members=tuple(member.name for member in made.heard.members),
        identities=tuple(member.identity for member in made.heard.members),
        fitted_on=tuple(made.examples.items),
        reviews=made.heard.reviews,
        rubric=fitted.rubric_hash(study),
        read_as=tuple(made.heard.members),
        model=made.model.to_plain(),
    )


def best_answers(examples: Examples, trial: Trial) -> Array:
    """The best member's own answers; gaps if no member gave values."""
    if trial.best == GAP:
        return np.full(examples.truth.shape, GAP)
    return examples.answers.verdicts[..., trial.best]


@remembered
def _described(study: Study, judges: tuple[str, ...]) -> Fit:
    made = fitted_from(study, judges)
    examples = made.examples
    trial = made.trial
    stages = {"before": examples.pairs(best_answers(examples, trial)), "after": examples.pairs(trial.prediction.codes)}
    dimensions = [
        {"dimension": name}
        | draw(stages["before"].only(name).tables()).estimate().columns("before")
        | draw(stages["after"].only(name).tables()).estimate().columns("kappa")
        for name in examples.dimensions
    ]
    has_values = trial.best != GAP
    curve = examples.routing(trial.prediction).curve()
    unlabelled = int((~is_labelled(study, made.heard)).sum())
    return Fit(
        judge="",
        part="dev" if is_split(study) else "all",
        items=len(examples.items),
        kappa=draw(stages["after"].tables()).estimate(),
        best=examples.members[trial.best] if has_values else "",
        before=draw(stages["before"].tables()).estimate() if has_values else Estimate.undefined(0, _NO_VALUES),
        kept=trial.is_kept,
        members=_members(study, made),
        dimensions=pd.DataFrame(dimensions),
        readings=_readings(made),
        cuts=_cuts(made),
        confusion=pd.concat(
            [confusion(pairs).assign(stage=stage) for stage, pairs in stages.items()], ignore_index=True
        ),
        curve=curve.assign(hours=curve["to_people"] * hours(study, unlabelled)),
        unlabelled=unlabelled,
        simulated=study.settings.simulated,
        noun=study.settings.noun,
        folder=study.argument,
        bundled=study.bundled,
    )


def _say_of_members(made: Fitted) -> Array:
    """Dimension x member."""
    members = np.arange(len(made.examples.members))
    if made.trial.is_kept:
        return np.tile(members == made.trial.best, (len(made.examples.dimensions), 1)).astype(float)
    return np.asarray(made.model.say @ (made.examples.answers.member[:, None] == members))


def _members(study: Study, made: Fitted) -> pd.DataFrame:
    examples = made.examples
    heard = made.heard
    say = _say_of_members(made).sum(axis=0)
    is_wanted = heard.is_asked.any(axis=-1, keepdims=True) & fitted.is_needed(made.model, heard)
    waiting = (is_wanted & ~heard.is_asked).any(axis=1).sum(axis=0)
    adds = _added_by_each(examples.at_most(_CELLS_FOR_MEMBERS))
    rows = [
        {"judge": member.name}
        | examples.kappa(examples.answers.verdicts[..., at]).estimate().columns("kappa", "")
        | {"say": say[at] / max(say.sum(), 1), "adds": adds[at]}
        | {"cost": study.calls(member.name)["cost"].mean() * member.repeats, "waiting": int(waiting[at])}
        for at, member in enumerate(made.heard.members)
    ]
    return pd.DataFrame(rows).sort_values(["say", "kappa"], ascending=False, kind="stable", ignore_index=True)


def _added_by_each(examples: Examples) -> list[float]:
    """How much lower the cross-validated kappa is without each member."""
    everyone = range(len(examples.members))
    if len(everyone) == 1:
        return [math.nan]

    def kappa_of(members: Sequence[int]) -> float:
        return examples.kappa(examples.only(members).crossed(_FOLDS_FOR_MEMBERS).codes).value

    whole = kappa_of(list(everyone))
    return [whole - kappa_of([other for other in everyone if other != member]) for member in everyone]


def _readings(made: Fitted) -> pd.DataFrame:
    """On each dimension, the values of the member with most say that the fit mostly turns into another."""
    examples = made.examples
    answered = made.model.predict(examples.answers, examples.scales).codes
    rows = []
    for on, (name, dimension) in enumerate(examples.dimensions.items()):
        leader = int(_say_of_members(made)[on].argmax())
        for code, value in enumerate(dimension.values):
            turned = answered[(examples.answers.verdicts[:, on, leader] == code) & (answered[:, on] != GAP), on]
            tally = np.bincount(turned, minlength=len(dimension.values))
            usual = int(tally.argmax())
            if usual != code and tally[usual] >= _FEWEST_FOR_A_READING and 2 * tally[usual] > len(turned):
                rows.append((examples.members[leader], name, value, dimension.values[usual], int(tally[usual])))
    readings = pd.DataFrame(rows, columns=["judge", "dimension", "said", "read_as", "cells"])
    return readings.sort_values("cells", ascending=False, kind="stable", ignore_index=True)


def _cuts(made: Fitted) -> pd.DataFrame:
    examples = made.examples
    model = made.model
    rows = []
    for dimensions, graded in () if made.trial.is_kept else model.graded:
        for at, on in enumerate(dimensions):
            heeded = np.flatnonzero(graded.weights[at])
            if len(heeded) != 1 or not model.is_raw[on, heeded[0]]:
                continue
            judge = examples.members[examples.answers.member[heeded[0]]]
            scale = examples.scales[on]
            is_reversed = bool(graded.spreads[at, heeded[0]] < 0)
            for code, score in zip(scale.levels[1:], graded.cuts_on_input(at, heeded[0]), strict=False):
                if math.isfinite(score):
                    rows.append((judge, list(examples.dimensions)[on], scale.values[code], score, is_reversed))
    return pd.DataFrame(rows, columns=["judge", "dimension", "value", "score", "reversed"])
