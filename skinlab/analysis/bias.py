"""Where a judge leans: in level, with length, with position, on a slice of the items, or towards its own model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from skinlab.analysis.bias_trials import Kind, Trial, label_trials, position_trials, slice_trial
from skinlab.analysis.judge_errors import like_dimensions
from skinlab.analysis.leading import distinct_judges, required_judge
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.stats.leans import holm
from skinlab.study.answer_key import Array
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.spelling import label_key, respell
from skinlab.text import listed

FALSE_FINDING_CHANCE = 0.05  # of any finding at all about one fair judge
_FLIP_COUNTS = ["flipped", "to_first", "to_second"]
_COLUMNS = [
    *["judge", "kind", "slice", "value", "low", "high", "n", "found"],
    *["explained", "measure", "toward", "dimensions", *_FLIP_COUNTS],
]
_TYPES = {"found": "bool", "explained": "bool"} | dict.fromkeys(_FLIP_COUNTS, "Int64")


@dataclass(frozen=True)
class Bias(ChartedResult):
    """Everything that was tried on each judge, and what was found.

    `table` has a row for each test: judge, kind, slice ("" for all cells, or "column=value"), value, low, high, n and
    found. `measure` and `toward` give the value's unit, and `dimensions` those that it is about. `explained` marks a
    lean that vanishes when the people's value is held fixed: it is not found. For position, `flipped` counts the pairs
    whose winner changes with the order, and `to_first` and `to_second` those that go with the place.
    """

    table: pd.DataFrame
    judges: list[str]
    items: int  # with a label and a verdict, outside the test set
    simulated: bool
    cells: dict[int, Array] = for_view()  # for each row that is found, the cells that show it

    @property
    def found(self) -> pd.DataFrame:
        """The rows that hold after the correction for the number of tests."""
        return self.table[self.table["found"]]


def bias(study: Study, judge: str | None = None, *, own_model: Mapping[str, str | Sequence[str]] | None = None) -> Bias:
    """Find where judges lean, against the people's labels outside the test set.

    Parameters
    ----------
    study
        A study with a judge and people's labels.
    judge
        The judge to examine. By default, every judge.
    own_model
        An item column, and its value or values that mark answers from the judge's own model family, such as
        ``{"model": ["gpt-4o", "gpt-4o-mini"]}``. It needs `judge` where there are several.

    Returns
    -------
    Bias
        `table` has every test, and `found` those that hold. A fair judge has any finding in at most 5% of studies.

    References
    ----------
    Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of Statistics 6.

    Examples
    --------
    >>> import skinlab as sl
    >>> leans = sl.bias(sl.Study.open("skincare"), "judge-v3")
    >>> sorted(leans.table["kind"].unique())
    ['length', 'level', 'slice']
    """
    families = tuple(
        (column, (names,) if isinstance(names, str) else tuple(names)) for column, names in (own_model or {}).items()
    )
    return _bias(study, judge, families)


@remembered
def _bias(study: Study, judge: str | None, own_model: tuple[tuple[str, tuple[str, ...]], ...]) -> Bias:
    first = required_judge(study, judge)
    judges = [first]
    if not judge:
        identity = study.sources[first].identity
        judges += [name for name in distinct_judges(study) if study.sources[name].identity != identity]
    if own_model and len(judges) > 1:
        raise SkinlabError(f"Say with --judge whose own model that is: {listed(judges)}.")
    families = dict(_family(study, column, names) for column, names in own_model)

    rows: list[dict[str, object]] = []
    cells = {}
    items: set[str] = set()
    for name in judges:
        trials = list(position_trials(study, name))
        for alike in like_dimensions(study, name):
            trials += label_trials(study, alike, families)
            items.update(alike.cells["item"].unique())
        for trial, found, explained in zip(trials, *_findings(trials), strict=True):
            if found:
                cells[len(rows)] = trial.errors.cells["cell"].to_numpy()[trial.shows]
            rows.append(_row(name, trial) | {"found": found, "explained": explained})
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(_TYPES)
    return Bias(table, judges, len(items), study.settings.simulated, cells)


def _row(judge: str, trial: Trial) -> dict[str, object]:
    return {
        "judge": judge,
        "kind": trial.kind.value,
        "slice": trial.slice,
        **asdict(trial.lean),
        "n": trial.n,
        "measure": trial.errors.measure.value,
        "toward": trial.errors.toward,
        "dimensions": trial.errors.cells["dimension"].unique().tolist(),
        **trial.counts,
    }


def _findings(trials: list[Trial]) -> tuple[Array, Array]:
    """Which trials are found, and which would be but for the people's value held fixed."""
    found = holm(np.array([trial.chance for trial in trials]), FALSE_FINDING_CHANCE)
    strictest = FALSE_FINDING_CHANCE / max(len(trials), 1)
    explained = ~found & np.array([trial.lean.p <= strictest for trial in trials], dtype=bool)

    # One slice that stands out makes each other slice differ from "the rest". Those must hold without it.
    standing_out: dict[tuple[int, str], Array] = {}
    for at in sorted(np.flatnonzero(found | explained), key=lambda at: (not found[at], -_own_size(trials[at]))):
        trial = trials[at]
        if trial.kind is not Kind.SLICE or trial.inside is None:
            continue
        key = (id(trial.errors), trial.column)
        if key in standing_out:
            rest = ~standing_out[key]
            again = slice_trial(trial.errors.take(rest), trial.inside[rest])
            found[at] &= again is not None and again.chance <= strictest
            explained[at] &= again is not None and again.lean.p <= strictest
        if found[at]:
            standing_out[key] = standing_out.get(key, False) | trial.inside
    return found, explained


def _own_size(trial: Trial) -> float:
    """How far a slice's own mean error is from none."""
    return 0.0 if trial.inside is None else abs(float(trial.errors.values[trial.inside].mean()))


def _family(study: Study, column: str, names: tuple[str, ...]) -> tuple[str, pd.Series]:
    """A slice's name, and which items are in it."""
    if column not in study.items:
        raise SkinlabError(f'The items have no column "{column}". They have {listed(study.items.columns)}.')
    keys = respell(study.items[column], label_key)
    if absent := [name for name in names if not (keys == label_key(name)).any()]:
        raise SkinlabError(
            f'No item has {listed(absent)} in "{column}". It has {listed(study.items[column].unique())}.'
        )
    return f"{column}={','.join(names)}", keys.isin([label_key(name) for name in names])
