"""Sampling weights, derived from the strata kept in split.csv and the chances kept in draws.csv."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study, remembered

DRAWS, DRAW_COLUMNS = "draws.csv", ["item", "draw", "stratum", "chance"]


@remembered
def chances(study: Study) -> pd.DataFrame:
    """For each draw, every item that the catalogue then had: its stratum, and its chance of being drawn."""
    table = study.table(DRAWS, DRAW_COLUMNS)
    chance = pd.to_numeric(table["chance"].str.replace(",", "."), errors="coerce").astype(float)
    if len(bad := table.index[~chance.between(0, 1)]):
        raise SkinlabError(f"{DRAWS}, row {bad[0]}: the chance must be a number from 0 to 1. Restore the file.")
    return table[DRAW_COLUMNS].assign(chance=chance)


def sampling_weights(study: Study, items: Any) -> NDArray[Any]:
    """A weight for each entry of `items` (ids, which may repeat), so that they stand for the whole catalogue.

    An item's weight is one over its chance of being among these items, summed over the draws. Where split.csv came
    without draws.csv, each draw is taken as a sample of the whole: an item stands for its stratum's size over the
    number of these items in that stratum. Weights have a mean of 1. An item without a stratum has weight 1, and one
    that was picked because users reported it has 0.
    """
    which, distinct = pd.factorize(pd.Index(items))
    drawn = study.split.reindex(distinct).dropna(subset="stratum_size")
    random = drawn[drawn["stratum_size"] > 0]
    weights = random["stratum_size"] / random.groupby(["draw", "stratum"])["part"].transform("size")
    weights /= weights.groupby(random["draw"]).transform("mean")
    if len(chances(study)):
        exact = 1 / _chance_among(study, random)
        weights.update(exact / exact.mean())
    weights = weights.reindex(drawn.index, fill_value=0.0)
    return np.asarray(weights.reindex(distinct, fill_value=1.0).to_numpy(dtype=float)[which])


def _chance_among(study: Study, some: pd.DataFrame) -> pd.Series:
    """Each draw's chance of an item, times the share of that stratum's drawn items that are among `some`."""
    split = study.split[study.split["stratum_size"] > 0]
    among = pd.Series(split.index.isin(some.index), index=split.index)
    kept = among.groupby([split["draw"], split["stratum"]]).mean().rename("kept")
    rows = chances(study)[chances(study)["item"].isin(some.index)].join(kept, on=["draw", "stratum"])
    share = rows["kept"].fillna(rows["draw"].map(among.groupby(split["draw"]).mean()))
    chance = (rows["chance"] * share).groupby(rows["item"]).sum()
    return chance[chance > 0]
