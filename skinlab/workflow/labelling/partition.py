"""How good a split is: its balance, what each part can measure, what it leaks, and how worn its test set is."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study import holdout
from skinlab.study.answer_key import answer_key, first_that_holds, standing
from skinlab.study.folder import PARTS, Study
from skinlab.study.memory import remembered
from skinlab.study.splits import SHARES, crossing, golden_set, rejections
from skinlab.text import listed

VERDICT = "verdict"
FEW, ENOUGH = 10, 30  # cells outside the commonest answer
MOST_SLICES = 30
HISTORY = ["when", "who", "event", "judge", "to", "items", "why"]


class Enough(StrEnum):
    """Whether a dimension can be measured on its own."""

    YES = "yes"
    ROUGH = "rough"
    NO = "no"


@dataclass(frozen=True)
class Partition(Result):
    """The golden set's parts, and whether the test set is fit to judge by."""

    sizes: dict[str, int]  # by part
    waiting: int  # items of the golden set with no part yet
    set_aside: int  # those of them that `split` will take for test
    slicings: list[str]  # what `by` can be
    balance: pd.DataFrame  # slice, part, items, and their share of the part
    measurable: pd.DataFrame  # dimension, labelled, applies, rarer, enough
    leaks: pd.DataFrame  # split, leaked
    crossing: list[str]  # items whose group or twins lie in another part
    judges_tried: int
    read: int  # test items on which verdicts were read, or could be
    history: pd.DataFrame  # looks, readings and moves, newest first
    noun: str = for_view()
    folder: str = for_view()


@remembered
def partition(study: Study, *, by: str = VERDICT, part: Literal["test", "dev"] = "test") -> Partition:
    """Check the golden set's parts: their balance, what they can measure, what they leak, and the test set's wear.

    Parameters
    ----------
    study
        An open study.
    by
        What `balance` counts the parts by: "verdict", "stratum", "draw", or a column of the items.
    part
        The part that `measurable` is about.

    Returns
    -------
    Partition
        The parts' `sizes`, and the tables `balance`, `measurable`, `leaks` and `history`.

    Examples
    --------
    >>> import skinlab as sl
    >>> parts = sl.partition(sl.Study.open("skincare"))
    >>> parts.sizes, parts.judges_tried
    ({'fewshot': 20, 'dev': 90, 'test': 90}, 2)
    """
    parts = golden_set(study)["part"]
    test = holdout.items_in(study, "test")
    return Partition(
        sizes={name: int((parts == name).sum()) for name in PARTS},
        waiting=int((parts == "").sum()),
        set_aside=len(holdout.set_aside_items(study)),
        slicings=_slicings(study),
        balance=balance(study, by),
        measurable=measurable(study, part),
        leaks=leaks(study),
        crossing=crossing(study).tolist(),
        judges_tried=sum(not items.isdisjoint(test) for items in holdout.looks(study).values()),
        read=len(holdout.read_items(study)),
        history=_history(study),
        noun=study.settings.noun,
        folder=study.argument,
    )


def _slicings(study: Study) -> list[str]:
    sizes = study.items.loc[study.split.index].drop(columns="group").nunique()
    drawn = [name for name in ("stratum", "draw") if study.split[name].nunique() > 1]
    return list(dict.fromkeys([*drawn, VERDICT, *sizes.index[sizes.between(2, MOST_SLICES)]]))


def _history(study: Study) -> pd.DataFrame:
    kinds = (holdout.SET_ASIDE, holdout.LOOK, holdout.READ, holdout.MOVE)
    events = [entry | {"items": len(entry["items"])} for entry in reversed(study.log) if entry.get("event") in kinds]
    return pd.DataFrame(events, columns=HISTORY, dtype=object).fillna("")


def balance(study: Study, by: str = "stratum") -> pd.DataFrame:
    """Items by part and by stratum, draw, verdict or a column of the items: slice, part, items, share of the part."""
    split = study.split[study.split["part"] != ""]
    if by == VERDICT:
        rejected = rejections(study)
        slices = (rejected > 0).map({True: "some rejected", False: "all accepted"}).mask(rejected.isna(), "no verdict")
    elif by in ("stratum", "draw"):
        slices = split[by]
    elif by in study.items:
        slices = study.items[by]
    else:
        raise SkinlabError(f'The sets cannot be counted by "{by}". Give one of {listed(_slicings(study), 40)}.')
    if split.empty:
        return pd.DataFrame(columns=["slice", "part", "items", "share"])
    slices = slices.reindex(split.index).replace("", "(none)").rename("slice")
    counts = pd.crosstab(slices, split["part"]).reindex(columns=list(PARTS), fill_value=0)
    table = counts.stack().rename("items").reset_index()
    return table.assign(share=table["items"] / table.groupby("part")["items"].transform("sum"))


@remembered
def measurable(study: Study, part: str = "test") -> pd.DataFrame:
    """What a part holds on each dimension, going by the people's labels.

    `rarer` counts the cells outside the commonest answer (verdict, or value where it applies): kappa rests on them.
    """
    count = len(study.dimensions)
    is_held = np.repeat((study.parts == part).to_numpy(), count)
    rows = standing(study, "human", study.run())
    rows = rows[is_held[rows["cell"]]]
    verdicts = rows[rows["verdict"] != ""].drop_duplicates("cell", keep="last")
    are_reviews = 2 * len(verdicts) > rows["cell"].nunique()
    values = np.where(is_held, answer_key(study, study.run()).value, -1).reshape(-1, count)
    table = []
    for codes, (name, dimension) in zip(values.T, study.dimensions.items(), strict=True):
        applying = codes[(codes >= 0) & (codes != dimension.off_code)]
        answers = verdicts["verdict"][verdicts["dimension"] == name] if are_reviews else pd.Series(applying)
        labelled = rows["cell"][rows["dimension"] == name].nunique()
        table.append((name, labelled, len(applying), int(answers.value_counts().iloc[1:].sum())))
    found = pd.DataFrame(table, columns=["dimension", "labelled", "applies", "rarer"])
    levels = {Enough.YES: found["rarer"] >= ENOUGH, Enough.ROUGH: found["rarer"] >= FEW}
    return found.assign(enough=first_that_holds(levels, Enough.NO))


@remembered
def leaks(study: Study) -> pd.DataFrame:
    """The share of test rows with a relative outside the test set: expected of careless splits, and in this one.

    A row is an item on a dimension. A relative is a row of the same item, group or twin.
    """
    golden = golden_set(study)
    is_test = golden["part"] == "test"
    family = holdout.families(study).reindex(golden.index)
    share = is_test.mean() if is_test.any() else SHARES[-1] / sum(SHARES)
    members = family.map(family.value_counts())
    shares = {
        "by row": (1 - share ** (members * len(study.dimensions) - 1)).mean(),
        "by item": (1 - share ** (members - 1)).mean(),
        "this split": family[is_test].isin(family[golden["part"].isin(["fewshot", "dev"])]).mean(),
    }
    return pd.DataFrame({"split": list(shares), "leaked": list(shares.values())})
