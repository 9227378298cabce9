"""Sampling weights, derived from the strata kept in split.csv and the chances kept in draws.csv."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study, remembered

DRAWS, DRAW_COLUMNS = "draws.csv", ["item", "draw", "stratum", "chance"]
FEWEST_GOLDEN = 20  # items that can carry a figure of agreement by themselves


@remembered
def chances(study: Study) -> pd.DataFrame:
    """For each draw, every item that the catalogue then had: its stratum, and its chance of being drawn."""
    table = study.table(DRAWS, DRAW_COLUMNS)
    chance = pd.to_numeric(table["chance"].str.replace(",", "."), errors="coerce").astype(float)
    if len(bad := table.index[~chance.between(0, 1)]):
        raise SkinlabError(f"{DRAWS}, row {bad[0]}: the chance must be a number from 0 to 1. Restore the file.")
    return table[DRAW_COLUMNS].assign(chance=chance)


def drawn(study: Study) -> pd.DataFrame:
    """The rows of split.csv that a sample drew by chance."""
    return study.split[study.split["stratum_size"] > 0]


def in_sample(study: Study, items: Any) -> NDArray[Any]:
    """Which of `items` may enter a rate: those drawn by chance or, until there is a sample, all but reported ones."""
    if len(drawn(study)):
        return np.asarray(pd.Index(items).isin(drawn(study).index))
    return np.asarray(~pd.Index(items).isin(study.split.index[study.split["stratum_size"] == 0]))


def population(study: Study) -> float:
    """How many items the largest draw was made from, which may be more than the study holds; NaN with no sample."""
    return float(drawn(study).drop_duplicates(["draw", "stratum"]).groupby("draw")["stratum_size"].sum().max())


def sampling_weights(study: Study, items: Any) -> NDArray[Any]:
    """A weight for each entry of `items` (ids, which may repeat), so that they stand for the whole catalogue.

    An item's weight is one over its chance of being among these items, summed over the draws. Where split.csv came
    without draws.csv, each draw is taken as a sample of the whole: an item stands for its stratum's size over the
    number of these items in that stratum. Drawn items have a mean weight of 1, and those that users reported have 0.

    Any other item has 1, as evidence of how raters agree; a rate takes only those `in_sample`. Once there is a sample,
    items outside split.csv have 0, unless too few of these items are inside it.
    """
    which, distinct = pd.factorize(pd.Index(items))
    random = drawn(study).reindex(distinct).dropna(subset="stratum_size")
    weights = random["stratum_size"] / random.groupby(["draw", "stratum"])["part"].transform("size")
    weights /= weights.groupby(random["draw"]).transform("mean")
    if len(chances(study)):
        exact = 1 / _chance_among(study, random)
        weights.update(exact / exact.mean())
    golden = distinct.isin(study.split.index)
    counts = study.split["stratum_size"].reindex(distinct) != 0
    if len(drawn(study)) and (golden & counts).sum() >= FEWEST_GOLDEN:
        counts &= golden
    return np.asarray(weights.reindex(distinct).fillna(counts.astype(float)).to_numpy(dtype=float)[which])


def _chance_among(study: Study, some: pd.DataFrame) -> pd.Series:
    """Each draw's chance of an item, times the share of that stratum's drawn items that are among `some`."""
    split = drawn(study)
    among = pd.Series(split.index.isin(some.index), index=split.index)
    kept = among.groupby([split["draw"], split["stratum"]]).mean().rename("kept")
    rows = chances(study)[chances(study)["item"].isin(some.index)].join(kept, on=["draw", "stratum"])
    share = rows["kept"].fillna(rows["draw"].map(among.groupby(split["draw"]).mean()))
    chance = (rows["chance"] * share).groupby(rows["item"]).sum()
    return chance[chance > 0]
