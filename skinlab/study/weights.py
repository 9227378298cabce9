"""Sampling weights, derived from the strata kept in split.csv."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skinlab.study.folder import Study


def sampling_weights(study: Study, items: Any) -> NDArray[Any]:
    """A weight for each entry of `items` (ids, which may repeat), so that they stand for the whole catalogue.

    An item stands for its stratum's size over the number of these items in that stratum. Each draw is a sample of
    the whole, so its weights are scaled to a mean of 1. An item without a stratum has weight 1.
    """
    which, distinct = pd.factorize(pd.Index(items))
    drawn = study.split.reindex(distinct).dropna(subset="stratum_size")
    weights = drawn["stratum_size"] / drawn.groupby(["draw", "stratum"])["part"].transform("size")
    weights /= weights.groupby(drawn["draw"]).transform("mean")
    return np.asarray(weights.reindex(distinct, fill_value=1.0).to_numpy(dtype=float)[which])
