"""A run's answers over the whole catalogue, whether or not anybody has rated them."""

import numpy as np

from skinlab.study.answer_key import Array, costly_pairs, run_codes
from skinlab.study.folder import Study
from skinlab.study.memory import remembered


@remembered
def answered_items(study: Study, run: str) -> Array:
    """Which items the run has a row or a text for, even a failed or a stale one."""
    if study.gives_text(run):
        return np.asarray(study.outputs(run).reindex(study.items.index).notna())
    cells = study.ratings(run)["cell"].to_numpy()
    return np.bincount(cells[cells >= 0] // len(study.dimensions), minlength=len(study.items)) > 0


def cases_by_item(study: Study, run: str) -> Array:
    """How many cases each item has: one for a text, and else one for each dimension."""
    return np.full(len(study.items), 1 if study.gives_text(run) else len(study.dimensions))


def could_be_costly(study: Study, run: str) -> Array:
    """For each item, how many of the run's answers some truth would make costly. A missing answer could be any."""
    if study.gives_text(run):
        return cases_by_item(study, run)
    given = run_codes(study, run).reshape(len(study.items), -1)
    is_given_side = np.asarray(costly_pairs(study).any(axis=1))
    on = np.arange(len(study.dimensions))
    return np.asarray(np.where(given >= 0, is_given_side[on, given], is_given_side.any(axis=1)).sum(axis=1))
