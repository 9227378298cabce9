"""What a judge may settle with no person, and what it is known to miss when it does."""

from dataclasses import replace

import numpy as np
import pandas as pd

from skinlab.analysis.calibration import calibration
from skinlab.analysis.error_share import ErrorShare, costly_share, error_share
from skinlab.analysis.evidence import versions
from skinlab.analysis.pairing import ACCEPT, REJECT, Pairs, as_results
from skinlab.study.answer_key import Array, costly_pairs
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.ratings import is_usable


@remembered
def may_settle(study: Study, judge: str) -> Array:
    """Dimension x code: whether the judge's own value may stand. A last column of False serves the code -1.

    Its value is its rating, the value that it accepts, or its correction. A value on the given side of a costly pair
    goes to people until the judge is shown to make few such mistakes.
    """
    rows = calibration(study, judge).dimensions
    allowed = np.zeros((len(rows), costly_pairs(study).shape[1] + 1), dtype=bool)
    for row, dimension, unattended, to_people in zip(
        allowed, study.dimensions.values(), rows["unattended"], rows["to_people"], strict=True
    ):
        row[: len(dimension.values)] = [unattended and value not in to_people for value in dimension.values]
    return allowed


@remembered
def missed_failures(study: Study, judge: str, run: str) -> ErrorShare:
    """Of the held-out cases that the people failed, the share that the judge passed.

    A text fails by the pass rule, and a reviewed value by being rejected; there, only dimensions on which the judge
    works alone count. A judge that rates misses a failure when it gives the same wrong value as this run.
    """
    rows = calibration(study, judge).dimensions
    alone = rows["dimension"][rows["unattended"]].tolist()
    shares = []
    for pairs in versions(study, judge):
        if study.gives_text(run):
            shares += _missed_texts(pairs)
        elif pairs.has_bad_class:
            shares.append(_missed_verdicts(pairs.only(*alone) if alone else pairs))
        else:
            shares.append(_missed_values(study, run, pairs.only(*alone) if alone else pairs))
    return _worst(shares)


@remembered
def missed_costly(study: Study, judge: str, run: str) -> ErrorShare:
    """The same for costly mistakes. A text's costly mistake is to fail the pass rule on a safety dimension."""
    safety = {name: lowest for name, lowest in study.settings.pass_rule.items() if study.dimensions[name].safety}
    shares = []
    for pairs in versions(study, judge):
        if study.gives_text(run):
            shares += _missed_texts(replace(pairs, rule=safety))
        else:
            shares.append(costly_share(study, pairs))
    return _worst(shares)


def _worst(shares: list[ErrorShare]) -> ErrorShare:
    """The highest share, with the highest bound."""
    highest = max(shares, key=lambda share: share.value if share.cases else -1)
    return replace(highest, upper=max(share.upper for share in shares))


def _missed_texts(pairs: Pairs) -> list[ErrorShare]:
    """Among all failures, and among those just under the line: they are the hardest, and a new run may be all such."""
    cells = pairs.compared
    lowest = cells["dimension"].map({name: pairs.scales[name].values.index(at) for name, at in pairs.rule.items()})
    off = np.array([scale.off_code for scale in pairs.scales.values()])[cells["on"]]
    is_far_under = (cells["truth"] < lowest - 1) & (cells["truth"] != off)
    near = cells[~is_far_under.groupby([cells["item"], cells["seen"]]).transform("any")]
    on_the_line = _missed_verdicts(as_results(replace(pairs, cells=near, with_unknown=None)))
    every = _missed_verdicts(as_results(pairs))
    return [every, on_the_line] if on_the_line.cases else [every]


def _missed_verdicts(pairs: Pairs) -> ErrorShare:
    cells = (pairs.with_unknown or pairs).cells
    given = cells["given"].to_numpy()
    return error_share(cells, (cells["truth"] == REJECT).to_numpy(), given == ACCEPT, given != REJECT)


def _missed_values(study: Study, run: str, pairs: Pairs) -> ErrorShare:
    cells = (pairs.with_unknown or pairs).cells
    rows = study.ratings(run)
    rows = rows[is_usable(rows)]
    answer = cells["cell"].map(pd.Series(rows["code"].to_numpy(), index=rows["cell"])).to_numpy()
    given = cells["given"].to_numpy()
    is_wrong = (answer >= 0) & (answer != cells["truth"].to_numpy())
    return error_share(cells, is_wrong, given == answer, (given == answer) | (given < 0))
