"""The answer key: which values are known to be good or bad on each cell, and how a run fares against it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.ratings import COLUMNS, Kind, is_usable, labels
from skinlab.study.settings import PASS, Dimension

Array = NDArray[Any]

# What the key says of a value. They are votes, and add up.
GOOD, BAD = 1, -1
# The pass rule's result.
PASSES, FAILS, UNDECIDED = 1, 0, -1


class Outcome(StrEnum):
    """How a run fares on a case."""

    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


class Why(StrEnum):
    """Why an outcome is unknown."""

    KNOWN = ""
    MISSING = "missing"  # the run has no answer
    STALE = "stale"  # its answer is about an earlier text or rubric
    ERROR = "error"  # its call failed
    UNRATED = "unrated"  # nobody rated this value or text
    OPEN = "open"  # the people are split
    # Only among the golden set's cases:
    CHANGED = "changed"  # the item or its meaning changed after it was labelled
    UNLABELLED = "unlabelled"  # it was drawn, and has no label
    ABSTAINED = "abstained"


class Basis(StrEnum):
    """What the key rests on for a cell, weakest first."""

    NONE = ""
    REVIEWS = "reviews"
    RATINGS = "ratings"
    ANCHOR = "anchor"
    ADJUDICATION = "adjudication"


BASES = tuple(Basis)


@dataclass(frozen=True)
class AnswerKey:
    """What people know of each cell. Arrays are indexed by `cell`, as in `Study.ratings`."""

    state: Array  # cell x code: GOOD, BAD, or 0 for not known
    value: Array  # the code of the people's value; -1 where the cell is open or was not rated
    basis: Array  # a position in BASES; 0 where nobody rated the cell


@remembered
def stacked(study: Study, kind: Kind) -> pd.DataFrame:
    """The rows of all sources of a kind, earlier rounds first, with `source` and `rater`."""
    sources = sorted(
        (study.sources[name] for name in study.names(kind)), key=lambda source: (source.quarter, source.round)
    )
    frames = [study.ratings(source.name).assign(source=source.name, rater=source.rater) for source in sources]
    if frames:
        return pd.concat(frames, ignore_index=True)
    types = dict.fromkeys([*COLUMNS, "source", "rater"], "str") | dict.fromkeys(
        ["cell", "code", "reviewed_code"], "int"
    )
    return pd.DataFrame(columns=[*types, "stale"]).astype(types | {"stale": "bool"})


@remembered
def standing(study: Study, kind: Kind, run: str = "") -> pd.DataFrame:
    """The answers of a kind that hold for the items (and this run's text) as they are now: each rater's latest."""
    if run and not study.gives_text(run):
        return standing(study, kind, "")
    rows = stacked(study, kind)
    rows = rows[is_usable(rows)]
    rows = rows[rows["seen"] == study.seen(run).array.take(rows["cell"].to_numpy() // len(study.dimensions))]
    return rows.drop_duplicates(["rater", "cell", "reviewed_code"], keep="last")


def peoples_value(votes: Array, ordered: Array) -> Array:
    """From cells x codes counts: the lower median where ordered, else the strict majority; -1 where there is none."""
    total = votes.sum(axis=1)
    median = (2 * votes.cumsum(axis=1) >= total[:, None]).argmax(axis=1)
    value = np.where(ordered, median, np.where(2 * votes.max(axis=1) > total, votes.argmax(axis=1), -1))
    return np.where(total > 0, value, -1)


@remembered
def answer_key(study: Study, run: str = "") -> AnswerKey:
    """People vote; anchors override them, and adjudication overrides both. `run` matters only if it gave text."""
    if run and not study.gives_text(run):
        return answer_key(study, "")
    key = voted_key(study, run)
    overrides: tuple[Kind, ...] = ("anchor", "adjudication")
    for kind in overrides:
        rows = standing(study, kind, run)
        rows = rows[rows["source"] == rows.groupby("cell")["source"].transform("last")]
        cells = rows["cell"].to_numpy()
        key.state[cells] = BAD
        key.value[cells] = -1
        key.basis[cells] = BASES.index(Basis(kind))
        codes = implied(rows)
        cells, codes = cells[codes >= 0], codes[codes >= 0]
        key.state[cells, codes] = GOOD
        key.value[cells[::-1]] = codes[::-1]  # of several acceptable values, the first is the best
    return key


def voted_key(study: Study, run: str = "") -> AnswerKey:
    """The key by the people's votes alone."""
    dimensions = list(study.dimensions.values())
    size = len(study.items) * len(dimensions)
    width = max(len(dimension.values) for dimension in dimensions)
    rows = standing(study, "human", run)
    cells, at = np.unique(rows["cell"], return_inverse=True)
    is_direct = rows["reviewed_code"].to_numpy() < 0
    codes = implied(rows)
    votes = np.zeros((len(cells), width), dtype=np.int32)
    np.add.at(votes, (at[codes >= 0], codes[codes >= 0]), 1)

    ordered = np.array([dimension.ordered for dimension in dimensions])[cells % len(dimensions)]
    value = _peoples_values(study, cells, votes, ordered)
    state = np.where(np.arange(width) == value[:, None], GOOD, np.where(value[:, None] >= 0, BAD, 0))
    is_reviewed = np.bincount(at, ~is_direct, minlength=len(cells)) > 0
    if is_reviewed.any():
        on_reviewed = is_reviewed[at]
        state[is_reviewed] = np.sign(_balance(rows[on_reviewed], at[on_reviewed], votes.shape))[is_reviewed]
        support = np.where(state == GOOD, votes + 1, 0)[is_reviewed]
        value[is_reviewed] = np.where(support.any(axis=1), support.argmax(axis=1), -1)

    key = AnswerKey(np.zeros((size, width), np.int8), np.full(size, -1, np.int8), np.zeros(size, np.int8))
    key.state[cells] = state
    key.value[cells] = value
    is_rated = np.bincount(at, is_direct, minlength=len(cells)) > 0
    key.basis[cells] = np.where(is_rated, BASES.index(Basis.RATINGS), BASES.index(Basis.REVIEWS))
    return key


def _peoples_values(study: Study, cells: Array, votes: Array, ordered: Array) -> Array:
    """As `peoples_value`, but "does not apply" is off the scale: a majority settles first whether it applies."""
    off = np.array([dimension.off_code for dimension in study.dimensions.values()])
    off = off[cells % len(off)]
    is_off = np.arange(votes.shape[1]) == off[:, None]
    lead = np.where(is_off, votes, -votes).sum(axis=1)
    level = peoples_value(np.where(is_off, 0, votes), ordered)
    return np.asarray(np.select([lead > 0, lead < 0], [off, level], -1))


def implied(rows: pd.DataFrame) -> Array:
    """The code that each row stands for: the direct value, the accepted one, or the correction."""
    return np.asarray(np.where(rows["verdict"] == "accept", rows["reviewed_code"], rows["code"]))


def _balance(rows: pd.DataFrame, at: Array, shape: tuple[int, ...]) -> Array:
    """For each cell and code, the raters who last called it good minus those who last called it bad."""
    reviewed, code = (rows[column].to_numpy()[:, None] for column in ("reviewed_code", "code"))
    every = np.arange(shape[1])
    against = (reviewed < 0) | (every == reviewed)
    says = np.where(every == implied(rows)[:, None], GOOD, np.where(against & (code != every), BAD, 0))
    row, value = np.nonzero(says)
    votes = pd.DataFrame(
        {"rater": pd.factorize(rows["rater"])[0][row], "at": at[row], "value": value, "says": says[row, value]}
    )
    votes = votes.drop_duplicates(["rater", "at", "value"], keep="last")
    balance = np.zeros(shape, dtype=np.int32)
    np.add.at(balance, (votes["at"].to_numpy(), votes["value"].to_numpy()), votes["says"].to_numpy())
    return balance


def passes(study: Study, codes: Array) -> Array:
    """The study's pass rule on items x dimensions codes: PASSES, FAILS, or UNDECIDED for want of a value."""
    return under_rule(study.settings.pass_rule, study.dimensions, codes)


def under_rule(rule: Mapping[str, str], dimensions: Mapping[str, Dimension], codes: Array) -> Array:
    """The same for any rule, which gives some dimensions their lowest passing value."""
    used = codes[:, [list(dimensions).index(name) for name in rule]]
    lowest = np.array([dimensions[name].values.index(value) for name, value in rule.items()])
    excused = np.array([dimensions[name].off_code for name in rule])
    fails = ((used >= 0) & (used < lowest) & (used != excused)).any(axis=1)
    is_complete = (used >= 0).all(axis=1) & bool(rule)
    return np.select([fails, is_complete], [FAILS, PASSES], UNDECIDED)


@remembered
def costly_pairs(study: Study) -> Array:
    """Dimension x truth x given: whether that mistake is costly."""
    size = max(len(dimension.values) for dimension in study.dimensions.values())
    costly = np.zeros((len(study.dimensions), size, size), dtype=bool)
    for at, dimension in enumerate(study.dimensions.values()):
        for truth, given in dimension.costly:
            costly[at, dimension.values.index(truth), dimension.values.index(given)] = True
    return costly


def outcomes(study: Study, run: str) -> pd.DataFrame:
    """How a run fares against the people's labels: on every cell or, for a run that gave text, on each item.

    Parameters
    ----------
    study
        An open study.
    run
        The run's name.

    Returns
    -------
    DataFrame
        `item`, `dimension`, the run's value in `given`, and the people's in `truth`. `outcome` is pass, fail or
        unknown; a text is held to the pass rule. `why` explains an unknown: missing, error or stale (the run's own
        answer), unrated (nobody rated this value or text) or open (the people are split). `basis` is what the truth
        rests on, and "" outside the golden set. `costly` marks a costly mistake, and `at_risk` a cell where the
        truth allows one.

    Examples
    --------
    >>> import skinlab as sl
    >>> cases = sl.outcomes(sl.Study.open("shopping"), "v1")
    >>> cases["outcome"].value_counts().to_dict()
    {'pass': 30, 'fail': 20}
    """
    return outcomes_of_items(study, study.run(run), np.ones(len(study.items), dtype=bool))


def outcomes_of_items(study: Study, run: str, is_wanted: Array) -> pd.DataFrame:
    """The rows of `outcomes` about some of the items, each indexed by its position there."""
    rows_an_item = 1 if study.gives_text(run) else len(study.dimensions)
    return outcomes_at(study, run, np.flatnonzero(np.repeat(is_wanted, rows_an_item)))


def outcomes_at(study: Study, run: str, rows: Array) -> pd.DataFrame:
    """The rows of `outcomes` at these positions. Most of a large catalogue has no label, and is seldom wanted."""
    return _text_outcomes(study, run).iloc[rows] if study.gives_text(run) else _value_outcomes(study, run, rows)


@remembered
def run_codes(study: Study, run: str) -> Array:
    """A run's code on every cell; -1 where it has no usable value."""
    rows = study.ratings(run)
    usable = is_usable(rows).to_numpy()
    codes = np.full(len(study.items) * len(study.dimensions), -1)
    codes[rows["cell"].to_numpy()[usable]] = rows["code"].to_numpy()[usable]
    return codes


def _value_outcomes(study: Study, run: str, cells: Array) -> pd.DataFrame:
    key = answer_key(study, run)
    item, on = np.divmod(cells, len(study.dimensions))
    codes = run_codes(study, run)
    given = codes[cells]
    state = np.where(given >= 0, key.state[cells, given], 0)

    rows = study.ratings(run)
    people = standing(study, "human", run)
    is_about_run = (people["reviewed_code"] < 0) | (people["reviewed_code"] == codes[people["cell"]])
    why = {
        Why.KNOWN: state != 0,
        Why.OPEN: (given >= 0) & np.isin(cells, people["cell"][is_about_run], kind="table"),
        Why.UNRATED: given >= 0,
        Why.STALE: np.isin(cells, rows["cell"][rows["stale"]], kind="table"),
        Why.ERROR: np.isin(cells, rows["cell"], kind="table"),
    }
    is_good = key.state[cells] == GOOD
    costly = costly_pairs(study)
    return pd.DataFrame(
        {
            "item": study.items.index.take(item),
            "dimension": _words(study.dimensions, on),
            "given": labels(given, on, study.dimensions),
            "truth": labels(np.where(state == GOOD, given, key.value[cells]), on, study.dimensions),
            "outcome": first_that_holds({Outcome.PASS: state == GOOD, Outcome.FAIL: state == BAD}, Outcome.UNKNOWN),
            "why": first_that_holds(why, Why.MISSING),
            "basis": _words(BASES, key.basis[cells]),
            "costly": (state == BAD) & (is_good & costly[on, :, given]).any(axis=1),
            "at_risk": (is_good & np.asarray(costly.any(axis=2))[on]).any(axis=1),
        },
        index=cells,
    )


@remembered
def _text_outcomes(study: Study, run: str) -> pd.DataFrame:
    """Failing the pass rule on a safety dimension is the costly mistake of a text."""
    key = answer_key(study, run)
    shape = (len(study.items), len(study.dimensions))
    values = key.value.reshape(shape)
    basis = key.basis.reshape(shape).max(axis=1)
    is_answered = (study.outputs(run).reindex(study.items.index, fill_value="") != "").to_numpy()
    result = np.where(is_answered, passes(study, values), UNDECIDED)
    is_safety = np.array(
        [dimension.safety and name in study.settings.pass_rule for name, dimension in study.dimensions.items()]
    )
    why = {Why.KNOWN: result != UNDECIDED, Why.MISSING: ~is_answered, Why.UNRATED: basis == 0}
    only_other_texts_rated = (basis == 0) & study.items.index.isin(stacked(study, "human")["item"])
    return pd.DataFrame(
        {
            "item": study.items.index,
            "dimension": PASS,
            "given": "",
            "truth": "",
            "outcome": first_that_holds(
                {Outcome.PASS: result == PASSES, Outcome.FAIL: result == FAILS}, Outcome.UNKNOWN
            ),
            "why": first_that_holds(why, Why.OPEN),
            "basis": _words(BASES, np.where(only_other_texts_rated, BASES.index(Basis.RATINGS), basis)),
            "costly": is_answered & (passes(study, np.where(is_safety, values, -1)) == FAILS),
            "at_risk": is_safety.any(),
        }
    )


def first_that_holds(conditions: Mapping[Any, Any], otherwise: str) -> Any:
    """A column of text: for each row, the first state whose condition holds."""
    chosen = np.select(list(conditions.values()), list(range(len(conditions))), len(conditions))
    return _words([*conditions, otherwise], chosen)


def _words(words: Iterable[str], positions: Array) -> Any:
    return pd.array([str(word) for word in words], dtype="str").take(positions)
