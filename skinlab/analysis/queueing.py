"""Who answers each item under a triage's cut-off: the queue for people, and the final answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.analysis.risk import Risks
from skinlab.stats import GAP
from skinlab.study.answer_key import Array, answer_key, first_that_holds
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items, twin_codes
from skinlab.study.ratings import labels
from skinlab.study.spelling import among
from skinlab.study.splits import golden_set

SPOT_CHECKS = 0.02  # of the settled items


class Reason(StrEnum):
    """Why an item is in the queue."""

    UNANSWERED = "unanswered"  # the judge, or one of its members, gave no answer
    SAMPLE = "sample"  # it is a test item, and needs its label anyway
    DOUBTFUL = "doubtful"
    COSTLY = "costly"  # a mistake in its value would be costly
    NO_PROMISE = "no_promise"
    SPOT_CHECK = "spot_check"  # the judge settles it, and a person checks


class Answerer(StrEnum):
    """Whose a final answer is, or why there is none."""

    PEOPLE = "people"
    JUDGE = "judge"
    WAITING = "waiting"  # for people
    HELD_OUT = "held_out"  # the judge settles it, but its answer would be its answer on a test item too


@dataclass(frozen=True)
class Cutoff:
    """The risk up to which the judge settles an item, and the exceptions."""

    risk: float
    left_out: Sequence[str] = ()
    checked_values: Mapping[str, Sequence[str]] = field(default_factory=dict)


def queue_of(study: Study, risks: Risks, cutoff: Cutoff | None) -> pd.DataFrame:
    """The unlabelled items that go to people. A test item's risk is not listed."""
    ids = study.items.index
    is_test = (study.parts == "test").to_numpy()
    # A hash stands for chance, so that asking again gives the same queue.
    luck = pd.util.hash_array(ids.to_numpy(dtype=object), categorize=False) / 2.0**64
    reasons = {Reason.SAMPLE: is_test, Reason.UNANSWERED: np.isinf(risks.values)}
    if cutoff:
        reasons[Reason.DOUBTFUL] = risks.values > cutoff.risk
        reasons[Reason.COSTLY] = np.isinf(risks.sending(study, cutoff.checked_values).values)
        reasons[Reason.SPOT_CHECK] = luck < SPOT_CHECKS
    else:
        reasons[Reason.NO_PROMISE] = np.ones(len(ids), dtype=bool)
    why = np.select(list(reasons.values()), [reason.value for reason in reasons], "")
    risk = np.where(is_test | np.isinf(risks.values), np.nan, risks.values)
    queue = pd.DataFrame({"item": ids, "why": why, "risk": risk})
    if cutoff:
        queue = queue.sort_values("risk", ascending=False, na_position="first", kind="stable")
    else:
        queue = queue.assign(risk=np.nan).iloc[np.lexsort([luck, ~is_test])]
    return queue[(risks.is_open & (why != ""))[queue.index]].reset_index(drop=True)


def final_answers(study: Study, risks: Risks, cutoff: Cutoff | None, queue: pd.DataFrame) -> pd.DataFrame:
    """Every item on every dimension: item, dimension, value, and in `by` an `Answerer`."""
    ids = study.items.index
    key = answer_key(study, risks.run)
    item, on = np.divmod(np.arange(len(key.value)), len(study.dimensions))
    upheld = risks.upheld.ravel()
    is_settled = np.zeros(len(key.value), dtype=bool)
    if cutoff:
        is_left_to_judge = risks.is_open & ~among(ids, queue["item"])
        is_covered = ~among(study.dimensions, cutoff.left_out)
        # A case on which the people are split is theirs to settle.
        is_settled = is_left_to_judge[item] & is_covered[on] & (upheld != GAP) & (key.basis == 0)
    is_sealed = _reads_like_a_test_item(study)[item]
    answerers = {
        Answerer.PEOPLE: key.value != GAP,
        Answerer.JUDGE: is_settled & ~is_sealed,
        Answerer.HELD_OUT: is_settled,
    }
    codes = np.where(answerers[Answerer.JUDGE], upheld, key.value)
    return pd.DataFrame(
        {
            "item": ids.take(item),
            "dimension": pd.Index(study.dimensions, dtype="str").take(on),
            "value": labels(codes, on, study.dimensions),
            "by": first_that_holds(answerers, Answerer.WAITING),
        }
    )


def _reads_like_a_test_item(study: Study) -> Array:
    """The twins of sealed golden items. The rest of their groups give nothing away: no sample can draw them."""
    ids = study.items.index
    is_tested = among(ids, sealed_items(study)) & among(ids, golden_set(study).index)
    return np.isin(twin_codes(study), twin_codes(study)[is_tested])
