"""The golden set as a run's test cases: settled by people, or by a judge where its permission allows."""

from typing import Any

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.study.answer_key import (
    GOOD,
    Array,
    Outcome,
    Why,
    answer_key,
    costly_pairs,
    implied,
    outcomes_at,
    passes,
    run_codes,
    stacked,
    standing,
)
from skinlab.study.folder import FREEZE, Study
from skinlab.study.holdout import families
from skinlab.study.memory import remembered
from skinlab.study.ratings import Kind
from skinlab.study.settings import PASS
from skinlab.study.weights import Record, design, drawn, in_sample, reported
from skinlab.text import listed
from skinlab.workflow.shipping.judging import settled_by_judge

CELL = ["item", "dimension"]
CASE = [*CELL, "given"]
GOLDEN: tuple[Kind, ...] = ("human", "adjudication", "anchor")


PROBLEMS = {
    Why.MISSING: "no answer",
    Why.ERROR: "an error or abstention",
    Why.STALE: "answered before the item or rubric changed",
    Why.UNRATED: "nobody has rated this answer",
    Why.OPEN: "the people are split",
    Why.CHANGED: "changed or removed since it was labelled",
    Why.UNLABELLED: "drawn, but not yet labelled",
    Why.ABSTAINED: "the people were unsure",
}
NO_ANSWER = [Why.MISSING, Why.ERROR, Why.STALE]
NO_LABEL = [Why.UNLABELLED, Why.ABSTAINED]
FOR_PEOPLE = [Why.UNRATED, Why.OPEN, Why.CHANGED, *NO_LABEL]


def required_run(study: Study, run: str | None) -> str:
    """This run's name, or the current run's."""
    if not (run := study.run(run)):
        raise SkinlabError("The study has no run. Add one with `skinlab score` or `skinlab import --as run`.")
    return run


def can_be_costly(study: Study, *, text: bool) -> bool:
    """Whether the rubric calls any mistake costly: a pair of values or, of a text, failing the rule on safety."""
    if text:
        return any(study.dimensions[name].safety for name in study.settings.pass_rule)
    return any(dimension.costly for dimension in study.dimensions.values())


def usual_baseline(study: Study, run: str) -> str:
    """The baseline in study.toml, or else the last other run that an earlier quarter was frozen with; "" for none."""
    frozen = [entry.get("run") for entry in study.events(FREEZE) if entry.get("quarter") != study.quarter]
    earlier = (name for name in reversed(frozen) if name in study.names("system") and name != run)
    return study.settings.current.baseline or str(next(earlier, ""))


def at_risk(cases: pd.DataFrame) -> pd.Series:
    """Which golden cases are at risk: the truth allows a costly mistake, or has yet to rule one out."""
    return cases["at_risk"] | cases["may_cost"]


@remembered
def ever_rated(study: Study, *kinds: Kind, text: bool) -> pd.DataFrame:
    """The cells of `outcomes` that these kinds of source have answered, and whether all those answers are stale."""
    rows = pd.concat([stacked(study, kind)[[*CELL, "status", "stale"]] for kind in kinds])
    rows = rows[(rows["status"] == "ok") & rows["dimension"].isin(study.dimensions)]
    cells = rows.groupby(CELL, sort=False, as_index=False)["stale"].all()
    if not text:
        return cells
    cells = cells.assign(stale=cells["stale"] & cells["dimension"].isin(study.settings.pass_rule), dimension=PASS)
    return cells.groupby(CELL, sort=False, as_index=False)["stale"].any()


@remembered
def golden_cases(study: Study, run: str, judge: str = "") -> pd.DataFrame:
    """The rows of `outcomes` that people were to rate, or that are anchored, in one order for all runs.

    A drawn item is here whether or not anybody has labelled it. `given` is the value or text, and `why` is a
    `Why`. Added are `group`, `reported` (picked on a complaint), `sampled` (drawn, or labelled in a study with no
    sample), `stands_for` (how many like it the catalogue has; 0 if it was picked by hand), `may_cost` (it could yet
    prove costly) and `by_judge`.
    """
    text = study.gives_text(run)
    rated = ever_rated(study, *GOLDEN, text=text)
    rows = _rows(study, rated, text=text)
    is_gone = rows < 0
    unlabelled = np.setdiff1d(_asked_for(study, text=text), rows)

    cases = _with_answers(study, run, np.concatenate([rows[~is_gone], unlabelled]))
    is_unrated = cases["why"] == Why.UNRATED
    cases.loc[is_unrated & cases.index.isin(unlabelled), "why"] = Why.UNLABELLED.value
    cases.loc[is_unrated & cases.index.isin(_abstained(study, run)), "why"] = Why.ABSTAINED.value
    cases.loc[rows[~is_gone & rated["stale"].to_numpy()], "why"] = Why.CHANGED.value
    if judge:
        cases = settled_by_judge(study, run, judge, cases, (cases["why"] == Why.UNRATED).to_numpy())

    blanks = {column: False if kind == "bool" else "" for column, kind in cases.dtypes.drop(CELL).items()}
    blanks |= {"outcome": "unknown", "why": Why.CHANGED.value}
    return _with_sampling(study, pd.concat([cases, rated.loc[is_gone, CELL].assign(**blanks)], ignore_index=True))


def _rows(study: Study, cells: pd.DataFrame, *, text: bool) -> Array:
    """The cells' positions in `outcomes`; -1 where the item is gone."""
    item = study.items.index.get_indexer(cells["item"])
    if text:
        return np.asarray(item)
    on = pd.Index(study.dimensions).get_indexer(cells["dimension"])
    return np.where(item >= 0, item * len(study.dimensions) + on, -1)


def _abstentions(study: Study) -> pd.DataFrame:
    people = stacked(study, "human")
    return people[(people["status"] != "ok") & (people["cell"] >= 0)]


def _asked_for(study: Study, *, text: bool) -> Array:
    """The positions in `outcomes` of all that a sample drew, or that somebody was shown and left without an answer."""
    count = 1 if text else len(study.dimensions)
    items = study.items.index.get_indexer(drawn(study).index)
    return np.append(items[:, None] * count + np.arange(count), _rows(study, _abstentions(study), text=text))


def _abstained(study: Study, run: str) -> Array:
    """The positions in `outcomes` where somebody would not rate this very answer."""
    rows = _abstentions(study)
    cell = rows["cell"].to_numpy()
    saw_this = ~rows["stale"] & (rows["seen"] == study.seen(run).array.take(cell // len(study.dimensions)))
    saw_this &= (rows["reviewed_code"] < 0) | (rows["reviewed_code"] == run_codes(study, run)[cell])
    return _rows(study, rows[saw_this], text=study.gives_text(run))


def _with_answers(study: Study, run: str, rows: Array) -> pd.DataFrame:
    """These rows of `outcomes`, as people alone settle them."""
    cases = outcomes_at(study, run, rows)
    is_unknown = cases["outcome"] == Outcome.UNKNOWN
    if study.gives_text(run):
        texts = study.outputs(run).reindex(cases["item"], fill_value="")
        cases = cases.assign(given=texts.array, truth=_shortfalls(study, run, rows))
        may_cost = is_unknown & cases["at_risk"]
    else:
        may_cost = is_unknown & _may_cost(study, run, rows)
    # Among labels that no sample chose, twins must not pass for separate evidence.
    groups = families(study) if design(study).record is Record.NOTHING else study.items["group"]
    return cases.assign(group=groups.reindex(cases["item"]).astype("str").array, may_cost=may_cost, by_judge=False)


def _with_sampling(study: Study, cases: pd.DataFrame) -> pd.DataFrame:
    sample = design(study)
    shown_to_people = pd.concat([stacked(study, kind)["item"] for kind in ("human", "adjudication")]).unique()
    sampled = in_sample(study, cases["item"])
    stands_for = cases["item"].map(sample.stands_for).astype(float).fillna(0)
    if sample.record is Record.NOTHING:
        sampled = sampled & cases["item"].isin(shown_to_people).to_numpy()
        stands_for = sampled.astype(float)
    return cases.assign(reported=cases["item"].isin(reported(study)), sampled=sampled, stands_for=stands_for)


def _shortfalls(study: Study, run: str, items: Array) -> Any:
    """What a text that fails the pass rule should be, as in "better on tone"."""
    values = answer_key(study, run).value.reshape(len(study.items), -1)[items]
    names = np.array(list(study.dimensions))
    short = np.column_stack([passes(study, np.where(names == name, values, -1)) == 0 for name in names])
    return pd.array([f"better on {listed(names[row])}" if row.any() else "" for row in short], dtype="str")


def _may_cost(study: Study, run: str, cells: Array) -> Array:
    """Whether the run's value, or any if it gave none, is costly by the truth or, failing that, by someone's vote."""
    good = answer_key(study, run).state == GOOD
    people = standing(study, "human", run)
    votes = implied(people)
    voted = np.zeros_like(good)
    voted[people["cell"].to_numpy()[votes >= 0], votes[votes >= 0]] = True

    truths = np.where(good[cells].any(axis=1, keepdims=True), good[cells], voted[cells])
    truths |= ~truths.any(axis=1, keepdims=True)
    costly = costly_pairs(study)[cells % len(study.dimensions)]
    given = run_codes(study, run)[cells]
    harms = np.where(given[:, None] >= 0, costly[np.arange(len(cells)), :, given], costly.any(axis=2))
    return np.asarray((truths & harms).any(axis=1))
