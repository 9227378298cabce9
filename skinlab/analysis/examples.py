"""What a fit learns from: the members' answers beside the people's, on items that can never measure it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from skinlab.analysis.counting import Scales, counted_as
from skinlab.analysis.leading import NO_JUDGE, distinct_judges
from skinlab.analysis.pairing import Pairs, State, are_reviews, in_part, paired, scales_of
from skinlab.analysis.routing import Routing
from skinlab.errors import SkinlabError
from skinlab.stats import GAP, Draws, draw
from skinlab.stats.counts import Array
from skinlab.stats.fitting import FOLDS, Answers, Model, Prediction, Scale, cross_validate, fit_model, folds_of, keeping
from skinlab.study.answer_key import answer_key, standing
from skinlab.study.fitted import is_fitted
from skinlab.study.folder import Study
from skinlab.study.holdout import families, looks, sealed_items
from skinlab.study.members import Heard, Member, as_member, fit_scales, hear, rows_about
from skinlab.study.ratings import is_usable
from skinlab.study.spelling import among
from skinlab.study.weights import sampling_weights
from skinlab.text import counted, listed

FEWEST_ITEMS = 10
FEWEST_GROUPS = 3
MOST_CELLS = 20_000  # more would change a fit of so few numbers by next to nothing
CELLS_FOR_A_CURVE = 4000
_PLACES_FOR_AN_ITEM = 20


class CannotFit(SkinlabError):
    """The study lacks the judges or the labels that a fit needs."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled items, with arrays that are items x dimensions or have one entry for each item."""

    items: pd.Index
    members: list[str]
    answers: Answers
    truth: Array
    groups: Array
    weights: Array
    dimensions: Scales  # of the answers: accept and reject, for reviews
    rule: Mapping[str, str] = field(default_factory=dict)  # the pass rule

    @property
    def scales(self) -> list[Scale]:
        """The dimensions as the models take them."""
        return fit_scales(self.dimensions, reviews=False)

    @property
    def is_enough(self) -> bool:
        """Whether a fit can be made and cross-validated."""
        return len(self.items) >= FEWEST_ITEMS and len(np.unique(self.groups)) >= FEWEST_GROUPS

    def take(self, kept: Array) -> "Examples":
        """The same, on some items."""
        arrays = {name: getattr(self, name)[kept] for name in ("items", "truth", "groups", "weights")}
        return replace(self, answers=self.answers.take(kept), **arrays)

    def at_most(self, cells: int) -> "Examples":
        """A seeded random share of the items, if they have more cells than this."""
        most = max(cells // len(self.dimensions), 10 * FEWEST_ITEMS)
        if len(self.items) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).permutation(len(self.items))[:most]))

    def only(self, members: Sequence[int]) -> "Examples":
        """The same, of some members, given in rising order."""
        return replace(self, members=[self.members[at] for at in members], answers=self.answers.only(members))

    def pairs(self, given: Array) -> Pairs:
        """Some answers against the people's."""
        item, on = np.nonzero(self.truth != GAP)
        cells = {
            "item": self.items.take(item),
            "dimension": pd.Index(self.dimensions).take(on),
            "on": on,
            "truth": self.truth[item, on],
            "given": given[item, on],
            "group": self.groups[item],
            "weight": self.weights[item],
            "state": np.where(given[item, on] == GAP, State.ERROR.value, State.COMPARED.value),
        }
        return Pairs(pd.DataFrame(cells).assign(seen="", costly=False), self.dimensions, False, self.rule)

    def routing(self, prediction: Prediction, *, plain: bool = False) -> Routing:
        """A prediction's answers and risks, with the items standing for as many as their weights say."""
        risks = prediction.risks(self.scales, plain=plain)
        times = np.rint(self.weights * _PLACES_FOR_AN_ITEM / self.weights.mean()).astype(int)
        return Routing.of(self.pairs(prediction.codes), pd.Series(risks, index=self.items), risks.repeat(times))

    def kappa(self, given: Array) -> Draws:
        """The kappa of some answers, as calibration measures it."""
        item, on = np.nonzero(self.truth != GAP)
        cells = pd.DataFrame({"on": on, "group": self.groups[item], "weight": self.weights[item]})
        return draw(counted_as("level", cells, self.dimensions, self.truth[item, on], given[item, on]))

    def crossed(self, folds: int = FOLDS) -> Prediction:
        """The answers of fits that did not see the item's group."""
        return cross_validate(self.answers, self.truth, self.scales, self.weights, self.groups, folds)


@dataclass(frozen=True, eq=False)
class Trial:
    """What cross-validation says of a fit."""

    prediction: Prediction  # with the best member's answers, if those are kept
    best: int  # the best member; -1 if none gave values on the rubric's scales
    is_kept: bool  # the fit did not beat it


def try_out(examples: Examples, folds: int = FOLDS) -> Trial:
    """Cross-validate a fit, and hold it against the best member.

    The best of several members is flattered by having been picked. So the fit is also good enough if it beats picking
    a member in the same way, on the other folds.
    """
    prediction = examples.crossed(folds)
    verdicts = examples.answers.verdicts
    best = best_member(examples)
    if best == GAP:
        return Trial(prediction, best, is_kept=False)

    def beats(given: Array) -> bool:
        is_shared = (given != GAP) & (prediction.codes != GAP)
        ours, theirs = (examples.kappa(np.where(is_shared, side, GAP)).value for side in (prediction.codes, given))
        return ours > theirs

    if beats(verdicts[..., best]):
        return Trial(prediction, best, is_kept=False)
    picked = verdicts[..., best].copy()
    fold = folds_of(examples.groups, folds)
    for turn in np.unique(fold):
        picked[fold == turn] = verdicts[fold == turn, :, best_member(examples.take(fold != turn))]
    if beats(picked):
        return Trial(prediction, best, is_kept=False)
    return Trial(keeping(prediction, examples.answers, best), best, is_kept=True)


def model_from(examples: Examples, trial: Trial) -> Model:
    """The fit on all the examples, rounded as it is stored."""
    model = fit_model(examples.answers, examples.truth, examples.scales, examples.weights)
    return Model.from_plain(replace(model, kept=trial.best if trial.is_kept else GAP).to_plain())


def best_member(examples: Examples) -> int:
    """By kappa, marked down by the share of cells that it did not answer."""
    merits = []
    for given in np.moveaxis(examples.answers.verdicts, -1, 0):
        answered = (given != GAP)[examples.truth != GAP].mean()
        kappa = np.nan_to_num(examples.kappa(given).value)
        merits.append(min(kappa * answered, kappa) if answered else -np.inf)
    return int(np.argmax(merits)) if np.isfinite(merits).any() else GAP


def hear_judges(study: Study, judges: Sequence[str] | None = None) -> Heard:
    """These judges on the current run; by default all that have judged it. If any rates, reviews count as ratings."""
    names = _checked(study, judges) if judges else default_members(study)
    if not names:
        raise CannotFit(NO_JUDGE)
    reviews = all(are_reviews(study.ratings(name)) for name in names)
    return hear_members(study, [as_member(study, name) for name in names], reviews=reviews)


def hear_members(study: Study, members: Sequence[Member], *, reviews: bool) -> Heard:
    """The same, for members that a fit has already described."""
    run = study.run()
    reviewed = _under_review(study, run, members[0].name) if reviews else None
    return hear(study, members, run, reviewed)


def candidates(study: Study) -> list[str]:
    """The judges that a fit may be made from, oldest first: those of the current run, if it has any."""
    names = [name for name in reversed(distinct_judges(study)) if not is_fitted(study, name)]
    return [name for name in names if study.sources[name].run in ("", study.run())] or names


def default_members(study: Study) -> list[str]:
    """The candidates, less drafts that were tried on dev alone; of those that rate or those that review, the more."""
    names = candidates(study)
    names = [name for name in names if study.sources[name].identity in looks(study)] or names
    reviewers = [name for name in names if are_reviews(study.ratings(name))]
    return reviewers if 2 * len(reviewers) > len(names) else [name for name in names if name not in reviewers]


def _checked(study: Study, judges: Sequence[str]) -> list[str]:
    """One source for each judge, in the study's order, so that the order of asking cannot change a fit."""
    asked = [study.source(name, "judge").name for name in ([judges] if isinstance(judges, str) else judges)]
    if fitted := [name for name in asked if is_fitted(study, name)]:
        raise SkinlabError(f"{listed(fitted)} is itself a fit. Name its members: {listed(candidates(study))}.")
    distinct = {study.sources[name].identity: name for name in asked}
    return [name for name in study.names("judge") if name in distinct.values()]


def _under_review(study: Study, run: str, judge: str) -> Array:
    """The run's codes; in a study with no run, those that the judge last reviewed."""
    reviewed = np.full(len(study.items) * len(study.dimensions), GAP, dtype=np.int8)
    if run:
        rows = study.ratings(run)
        rows = rows[is_usable(rows)]
        reviewed[rows["cell"]] = rows["code"]
    else:
        rows = rows_about(study, judge, run, None)
        reviewed[rows["cell"]] = rows["reviewed_code"]
    return reviewed


def peoples_answers(study: Study, heard: Heard) -> Array:
    """Items x dimensions: the people's value, or their verdict on the value under review; -1 where there is none."""
    shape = (len(study.items), len(study.dimensions))
    if heard.reviewed is None:
        return answer_key(study, heard.run).value.reshape(shape)
    truth = np.full(len(heard.reviewed), GAP, dtype=np.int8)
    for member in heard.members:
        cells = paired(study, member.name).cells
        cells = cells[(cells["truth"] != GAP) & (cells["reviewed_code"] == heard.reviewed[cells["cell"]])]
        truth[cells["cell"]] = cells["truth"]
    return truth.reshape(shape)


def is_labelled(study: Study, heard: Heard) -> Array:
    """For each item, whether people have rated all of it. What an item with a part still lacks is the sheets' job."""
    key = answer_key(study, heard.run)
    if heard.reviewed is None:
        is_rated = (key.basis > 0).reshape(len(study.items), -1)
        is_whole = is_rated[:, is_rated.any(axis=0)].all(axis=1)
        return np.asarray(is_rated.any(axis=1) & (is_whole | (study.parts != "")))
    is_known = key.state[np.arange(len(heard.reviewed)), heard.reviewed] != 0
    rows = standing(study, "human", heard.run)
    is_known[rows["cell"][rows["reviewed_code"] == heard.reviewed[rows["cell"]]]] = True
    return np.asarray((is_known | (heard.reviewed == GAP)).reshape(len(study.items), -1).all(axis=1))


def is_split(study: Study) -> bool:
    """Whether the study's items have been given parts."""
    return bool((study.parts != "").any())


def examples_of(study: Study, heard: Heard, *, without: pd.Index | None = None) -> Examples:
    """The labelled items of the dev set; with no split, all that are not set aside. There must be enough."""
    names = [member.name for member in heard.members]
    truth = peoples_answers(study, heard)
    is_open = in_part(study, "dev" if is_split(study) else "all", *names)
    closed = sealed_items(study) if without is None else sealed_items(study).union(without)
    is_open = is_open & ~among(study.items.index, closed)
    is_answered = (heard.answers.codes != GAP) | ~np.isnan(heard.answers.raw)
    kept = np.flatnonzero(is_open & ((truth != GAP) & is_answered.any(axis=-1)).any(axis=1))
    items = study.items.index[kept]
    weights = sampling_weights(study, items) if len(items) else np.ones(0)
    examples = Examples(
        items=items,
        members=names,
        answers=heard.answers.take(kept),
        truth=truth[kept],
        groups=families(study).to_numpy()[kept],
        weights=weights,
        dimensions=scales_of(study, reviews=heard.reviews),
        rule={} if heard.reviews else study.settings.pass_rule,
    ).take(weights > 0)
    if not examples.is_enough:
        if not study.names("human"):
            raise CannotFit("The study has no labels from people, so there is nothing to learn from. Import some.")
        where = "The dev set" if is_split(study) else "The study"
        raise CannotFit(
            f"{where} has {counted(len(examples.items), study.settings.noun)} with answers from both people and "
            f"{listed(names)}, in {counted(len(np.unique(examples.groups)), 'group')}. A fit needs {FEWEST_ITEMS} in "
            f"{FEWEST_GROUPS} groups, and does well with 50 to 100. Label more, or have the judges rate those labelled."
        )
    return examples
