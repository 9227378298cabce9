"""The people's dev labels that the judges most firmly contradict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skinlab.analysis.examples import Examples, examples_of, hear_judges, is_split
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.stats import GAP, Estimate
from skinlab.stats.counts import Array
from skinlab.study.answer_key import BASES, Basis, answer_key
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.ratings import labels
from skinlab.text import command

_FURTHER_STEP = 0.3  # people slip by one step far more often than by two
_LEAST_CHANCE = 0.01


@dataclass(frozen=True)
class SuspectLabels(Result):
    """Labels that are worth a second look, the likeliest slips first. Most of them will be right all the same.

    `table` has item, dimension, reviewed (the value that a verdict is about; "" for a rating), label, likelier, and
    the fit's `chance` of the one and `likelier_chance` of the other. `labels` counts the dev labels that were checked,
    and `kappa` is how well the cross-validated fit of the `judges` agrees with them.
    """

    table: pd.DataFrame
    labels: int
    judges: list[str]
    kappa: Estimate
    simulated: bool
    noun: str = for_view()
    folder: str = for_view()


@remembered
def suspect_labels(study: Study, judges: Sequence[str] | None = None) -> SuspectLabels:
    """Rank the people's dev labels by how firmly a fit of the judges, made without them, finds another value likelier.

    It works with one expert. It never lists the test set, since mending only the labels that a judge disputes would
    inflate its kappa. Labels that an anchor or a decision has settled are left out.

    Parameters
    ----------
    study
        A study with a split.
    judges
        By default, all the judges of the current run.

    Returns
    -------
    SuspectLabels
        Its `table` is the agenda; settle a row with `decide`.

    References
    ----------
    Northcutt, Jiang and Chuang (2021), "Confident Learning", Journal of Artificial Intelligence Research 70.

    Examples
    --------
    >>> import skinlab as sl
    >>> suspects = sl.suspect_labels(sl.Study.open("summaries")).table
    >>> bool((suspects["chance"] < suspects["likelier_chance"]).all())
    True
    """
    if not is_split(study):
        raise SkinlabError(
            "Suspect labels need a split: correcting only the labels that a judge disputes would inflate its kappa, "
            f"so the test set must be held out first.\n{command('split', study.argument)}"
        )
    heard = hear_judges(study, judges)
    examples = examples_of(study, heard)
    prediction = examples.crossed()
    positions = study.items.index.get_indexer(examples.items)
    basis = answer_key(study, heard.run).basis.reshape(len(study.items), -1)[positions]
    is_checked = (examples.truth != GAP) & (prediction.codes != GAP) & (basis < BASES.index(Basis.ANCHOR))

    item, on = np.nonzero(is_checked)
    label = examples.truth[item, on]
    chances = prediction.chances[item, on].astype(float)
    reviewed = np.full(len(item), GAP)
    if heard.reviewed is not None:
        reviewed = heard.reviewed.reshape(len(study.items), -1)[positions[item], on]
    table = pd.DataFrame(
        {
            "item": examples.items.take(item),
            "dimension": pd.Index(study.dimensions).take(on),
            "reviewed": labels(reviewed, on, study.dimensions),
            "label": labels(label, on, examples.dimensions),
            "likelier": labels(chances.argmax(axis=1), on, examples.dimensions),
            "chance": chances[np.arange(len(label)), label].round(3),
            "likelier_chance": chances.max(axis=1, initial=0).round(3),
        }
    )
    table = table.iloc[np.argsort(-odds_of_a_slip(examples, chances, label, on), kind="stable")]
    return SuspectLabels(
        table=table[table["chance"] < table["likelier_chance"]].reset_index(drop=True),
        labels=len(table),
        judges=examples.members,
        kappa=examples.kappa(prediction.codes).estimate(),
        simulated=study.settings.simulated,
        noun=study.settings.noun,
        folder=study.argument,
    )


def odds_of_a_slip(examples: Examples, chances: Array, label: Array, on: Array) -> Array:
    """For each cell, the chance that two other people would agree on another value, over the chance of its label."""
    steps = np.abs(np.arange(chances.shape[1]) - label[:, None])
    is_ordered = np.array([scale.ordered for scale in examples.scales])[on, None]
    nearness = np.where(is_ordered, _FURTHER_STEP ** (steps - 1.0), 1) * (steps > 0)
    return np.asarray((chances**2 * nearness).sum(axis=1) / (chances[steps == 0] + _LEAST_CHANCE))
