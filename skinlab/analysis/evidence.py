"""The cells that decide a judge's permission: held out, as they stood when read, and with the sample's gaps."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skinlab.analysis.pairing import (
    ACCEPT,
    REJECT,
    UNIT,
    Pairs,
    State,
    answers,
    assembled,
    first_answers,
    paired,
    same_judge,
    unanswered,
)
from skinlab.stats import GAP
from skinlab.study import holdout, readings
from skinlab.study.answer_key import (
    GOOD,
    Array,
    implied,
    run_codes,
    stacked,
    standing,
)
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.ratings import codes
from skinlab.study.spelling import among
from skinlab.study.weights import chances, drawn, sampling_weights

MOST_STAND_INS = 200  # rows for the part of the catalogue that no held-out item stands for


@dataclass(frozen=True)
class Evidence:
    """One way to count a judge's answers. Where there are several, the weakest decides."""

    pairs: Pairs
    part: str
    held_out: bool = False
    as_read: bool = False  # labels that changed after verdicts were read count as they stood
    with_moved: bool = False  # items that were moved, leaked or read count too, though they cannot vouch for it
    unlabelled: int = 0  # held-out items that lack a label
    unreached: float = 0  # the share of the catalogue that no held-out item stands for
    lacking: tuple[str, ...] = ()  # its strata


@remembered
def evidence(study: Study, judge: str, part: str | None = None) -> list[Evidence]:
    """What a judge is measured on. The default part is test; failing that dev; failing that all."""
    if part in (None, "test"):
        held = holdout.held_out_items(study, judge)
        found = _as_now_and_as_read(study, judge, held) if len(held) else []
        if any(_is_measured(own.pairs) for own in found) or (found and part):
            # What is left once these are out may be the easy items, so they can still lower a permission.
            moved = holdout.moved_items(study).union(holdout.leaked_items(study))
            moved = moved.union(holdout.spent_test_items(study, judge))
            moved = moved.difference(held).difference(holdout.taught_items(study, judge))
            moved = moved.intersection(study.ratings(judge)["item"].unique())
            if len(moved):
                found += [
                    replace(own, with_moved=True) for own in _as_now_and_as_read(study, judge, held.union(moved), held)
                ]
            return found
    if part is None:
        part = next((part for part in ("test", "dev") if _is_measured(paired(study, judge, part))), "all")
    return [Evidence(paired(study, judge, part), part)]


def versions(study: Study, judge: str) -> list[Pairs]:
    """The cells of each `evidence`. A promise about a judge must hold on all of them."""
    return [own.pairs for own in evidence(study, judge)]


def _is_measured(pairs: Pairs) -> bool:
    return not pairs.cells["state"].isin([State.MISSING, State.ERROR]).all()


def _as_now_and_as_read(study: Study, judge: str, items: pd.Index, held: pd.Index | None = None) -> list[Evidence]:
    held = items if held is None else held
    pairs = first_answers(study, judge, among(study.items.index, items))
    is_labelled = _cells_with(study, "ok")
    found = [_with_gaps(study, judge, pairs, held, is_labelled)]
    then = holdout.labels_when_read(study, items)
    if then.empty:
        return found
    changed = _changed_labels(study, then)
    if changed.empty:
        return found
    pairs_then = _as_read(study, judge, pairs, changed)
    if _answers(pairs_then).equals(_answers(pairs)):
        return found
    was_labelled = is_labelled.reshape(len(study.items), -1).copy()
    had_label = (then[readings.label_columns(study)] != "").groupby(then["item"]).any()
    was_labelled[study.items.index.get_indexer(had_label.index)] = had_label.to_numpy()
    return [*found, replace(_with_gaps(study, judge, pairs_then, held, was_labelled.ravel()), as_read=True)]


def _answers(pairs: Pairs) -> pd.DataFrame:
    cells = pairs.cells[(pairs.cells["truth"] >= 0) | pairs.cells["state"].isin([State.MISSING, State.OPEN])]
    return cells[[*UNIT, "truth", "given", "costly"]].astype(str).sort_values(UNIT, ignore_index=True)


def _changed_labels(study: Study, then: pd.DataFrame) -> pd.DataFrame:
    """The cells whose label is no longer as in these rows of read.csv: `cell`, `seen`, and the `label` of then."""
    now = readings.labels_now(study, pd.Index(then["item"].unique()))
    then = then.set_index(readings.ROW)[now.columns]
    then, now = then[~then.index.duplicated()].align(now, fill_value="")
    row, on = np.nonzero((then != now).to_numpy())
    changed = then.index[row].to_frame(index=False)
    cell = study.items.index.get_indexer(changed["item"]) * len(study.dimensions) + on
    labels = [then.iat[at, column] for at, column in zip(row, on, strict=True)]
    return changed[["seen"]].assign(cell=cell, label=pd.array(labels, dtype="str"))


def _as_read(study: Study, judge: str, pairs: Pairs, changed: pd.DataFrame) -> Pairs:
    """The pairs with the labels of then in the place of those that have changed."""
    reviews = pairs.has_bad_class
    about = ["cell", "seen"]
    is_changed = pd.MultiIndex.from_frame(pairs.cells[about]).isin(pd.MultiIndex.from_frame(changed[about]))
    is_changed |= (pairs.cells["state"] == State.MISSING) & pairs.cells["cell"].isin(changed["cell"])
    then = changed[changed["label"] != ""]
    labels = [readings.parsed(label) for label in then["label"]]
    then = pd.DataFrame(
        {
            "cell": then["cell"].to_numpy(),
            "seen": then["seen"].array,
            "version": pd.array([str(label.version) for label in labels], dtype="str"),
            "peoples": pd.array([label.value for label in labels], dtype="str"),
            "label": np.arange(len(labels)),
        }
    )

    oldest_first = sorted(same_judge(study, judge), key=lambda name: study.sources[name].created)
    rows = pd.concat(map(study.ratings, oldest_first)).drop_duplicates(UNIT).assign(stale=False).merge(then)
    asked = rows["reviewed" if reviews else "value"]
    state = np.array([labels[at].state_of(value) for at, value in zip(rows["label"], asked, strict=True)], dtype=int)
    peoples = codes(rows["peoples"], rows["cell"].to_numpy() % len(study.dimensions), study.dimensions)
    value = np.where(state == GOOD, rows["reviewed_code" if reviews else "code"], peoples)
    truth = np.select([state > 0, state < 0], [ACCEPT, REJECT], GAP) if reviews else value
    restored = rows[UNIT].assign(
        truth=truth,
        given=answers(rows, reviews=reviews),
        truth_value=value,
        given_value=answers(rows, reviews=False),
        state=np.where(rows["status"] != "ok", rows["status"], np.where(truth >= 0, State.COMPARED, State.OPEN)),
    )
    expected = unanswered(np.unique(then["cell"][then["peoples"] != ""]), State.MISSING)
    return assembled(study, pd.concat([pairs.cells[~is_changed], restored, expected]), reviews=reviews)


@remembered
def _cells_with(study: Study, status: str) -> Array:
    """For each cell, whether a person, an anchor or a decision has a row of this status."""
    found = np.zeros(len(study.items) * len(study.dimensions), dtype=bool)
    for kind in ("human", "anchor", "adjudication"):
        rows = stacked(study, kind)
        found[rows["cell"][(rows["status"] == status) & (rows["cell"] >= 0)]] = True
    return found


def _with_gaps(study: Study, judge: str, pairs: Pairs, held: pd.Index, is_labelled: Array) -> Evidence:
    """Add what the sample leaves unknown: cells with no label or no agreed one, and strata with no held-out item.

    Each draw samples the whole, so one that nobody has begun to label leaves no gap.
    """
    count = len(study.dimensions)
    is_held = among(study.items.index, held)[:, None]
    is_labelled = is_labelled.reshape(-1, count)
    draw = drawn(study)["draw"].reindex(study.items.index)
    has_begun = pd.DataFrame(is_labelled & is_held).groupby(pd.factorize(draw)[0]).transform("any")
    is_owed = is_held & ~is_labelled & has_begun.to_numpy() & draw.notna().to_numpy()[:, None]
    if is_owed.any():
        is_owed &= _has_something_to_rate(study, judge)
    is_unknown = is_held & ~is_labelled & (is_owed | _cells_with(study, "abstain").reshape(-1, count))
    unreached, lacking = _unreached(study, study.items.index[(is_held & (is_labelled | is_unknown)).any(axis=1)])
    if not is_unknown.any() and not unreached and not (pairs.cells["state"] == State.OPEN).any():
        return Evidence(pairs, "test", held_out=True)

    unknown = np.flatnonzero(is_unknown)
    cells = pairs.cells[~(pairs.cells["cell"].isin(unknown) & (pairs.cells["state"] == State.MISSING))]
    is_answered = cells["cell"].isin(unknown) & (cells["given"] >= 0)
    cells = cells.assign(state=cells["state"].mask(is_answered, State.UNKNOWN.value))
    unasked = unanswered(np.setdiff1d(unknown, cells["cell"]), State.UNKNOWN)
    whole = assembled(study, pd.concat([cells, unasked]), reviews=pairs.has_bad_class)
    cells = whole.cells.assign(truth=_with_one_vote(study, judge, whole))
    cells = cells[(cells["truth"] >= 0) | (cells["state"] == State.UNKNOWN)]
    cells = cells.assign(weight=sampling_weights(study, cells["item"]))
    cells = pd.concat([cells, _stand_ins(study, cells, unreached)], ignore_index=True)
    return Evidence(
        replace(pairs, with_unknown=replace(whole, cells=cells)),
        "test",
        held_out=True,
        unlabelled=int(is_unknown.any(axis=1).sum()),
        unreached=unreached,
        lacking=lacking,
    )


def _with_one_vote(study: Study, judge: str, pairs: Pairs) -> Array:
    """The people's answers, with one person's in turn where they are split: the cells left out would be the hardest."""
    truth: Array = pairs.cells["truth"].to_numpy(copy=True)
    is_open = (pairs.cells["state"] == State.OPEN).to_numpy()
    turn = np.arange(is_open.sum())
    if pairs.has_bad_class:
        truth[is_open] = np.where(turn % 2, ACCEPT, REJECT)
        return truth
    rows = standing(study, "human", study.sources[judge].run)
    rows = rows[rows["cell"].isin(pairs.cells["cell"][is_open])]
    votes = pd.Series(implied(rows)).groupby(rows["cell"].to_numpy()).agg(list).to_dict()
    choices = [votes.get(cell, [GAP]) for cell in pairs.cells["cell"][is_open]]
    truth[is_open] = [own[at % len(own)] for at, own in zip(turn, choices, strict=True)]
    return truth


def _has_something_to_rate(study: Study, judge: str) -> Array:
    """Items x dimensions: nobody can label an answer that the judged run did not give."""
    run = study.sources[judge].run
    if run not in study.names("system"):
        return np.ones((len(study.items), 1), dtype=bool)
    if study.gives_text(run):
        return np.asarray(study.outputs(run).reindex(study.items.index, fill_value="") != "")[:, None]
    return np.asarray(run_codes(study, run) >= 0).reshape(len(study.items), -1)


def _unreached(study: Study, items: pd.Index) -> tuple[float, tuple[str, ...]]:
    """The share of the catalogue that had no chance of being among these items, and the strata that it lies in."""
    sample = drawn(study)
    reached = sample.loc[among(sample.index, items), ["draw", "stratum"]].drop_duplicates()
    frame = chances(study)
    frame = frame[frame["draw"].isin(reached["draw"])]
    found = []
    if len(frame):
        could_be = frame.merge(reached).query("chance > 1e-8")["item"]
        left = frame[~among(frame["item"], could_be)].drop_duplicates("item", keep="last")
        found.append((len(left) / frame["item"].nunique(), tuple(left["stratum"].value_counts().index)))
    # A draw that came without its chances is a sample of the whole.
    for draw in set(reached["draw"]) - set(frame["draw"].unique()):
        sizes = sample[sample["draw"] == draw].groupby("stratum")["stratum_size"].first()
        absent = sizes.drop(reached["stratum"][reached["draw"] == draw]).sort_values(ascending=False)
        found.append((float(absent.sum() / sizes.sum()), tuple(absent.index)))
    return min(found, default=(0.0, ()))


def _stand_ins(study: Study, cells: pd.DataFrame, share: float) -> pd.DataFrame:
    """Unknown cells that weigh as much as this share of the catalogue."""
    weight = cells.drop_duplicates("item")["weight"].sum() * share / (1 - share)
    items = min(math.ceil(weight), MOST_STAND_INS)
    dimensions = cells["on"].unique()
    number = np.repeat(np.arange(items), len(dimensions))
    on = np.tile(dimensions, items)
    return unanswered(np.full(len(on), -1), State.UNKNOWN).assign(
        item=pd.array([f"\x1f{at}" for at in number], dtype="str"),
        dimension=pd.Index(study.dimensions, dtype="str").take(on),
        on=on,
        group=len(study.items) + number,
        weight=weight / max(items, 1),
        costly=False,
    )
