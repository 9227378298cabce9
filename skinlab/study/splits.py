"""The golden set's parts. A group and its twins stay together, growth moves nothing, and no move leads to test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study import holdout, readings
from skinlab.study.answer_key import Array, Outcome, answer_key, outcomes, stacked, standing
from skinlab.study.folder import PARTS, Study
from skinlab.study.holdout import MOVE, SET_ASIDE, families, record_looks
from skinlab.study.memory import remembered
from skinlab.study.spelling import among
from skinlab.study.weights import QUEUED, drawn, grows_by_draws, has_queued
from skinlab.text import counted, listed

SPLIT = "split"  # a logged event: seed, added
SHARES = (20, 90, 90)
FEWEST_TO_SET_ASIDE = 100
REPORTED = 0  # the stratum_size of an item that users reported


@dataclass(frozen=True)
class Split(Result):
    """How many items each part gained and now holds.

    `looks` names the judges that already had answers on new test items. `too_late` names those that were made after
    verdicts on every test item could be read, and so are not held out.
    """

    added: dict[str, int]
    parts: dict[str, int]
    looks: list[str]
    notes: list[str]
    too_late: list[str]
    judge: str = for_view()  # the current one
    folder: str = for_view()


def golden_set(study: Study) -> pd.DataFrame:
    """The rows of split.csv. Until there is a sample or a triage's queue, every labelled item belongs to them."""
    return study.split if grows_by_draws(study) else with_labelled(study)


def with_labelled(study: Study) -> pd.DataFrame:
    """The rows of split.csv, and a blank one for every other labelled item. A new run is held against them all."""
    return _with_rows(study.split, study.items.index[among(study.items.index, stacked(study, "human")["item"])])


def _with_rows(split: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    grown = split.reindex(split.index.union(items, sort=False).rename("item"))
    return grown.fillna({column: "" for column in grown if column != "stratum_size"})


@remembered
def rejections(study: Study) -> pd.Series:
    """For each item, how many of its cells the people rejected or failed; NaN where they gave no verdict."""
    run = study.run()
    rows = standing(study, "human", run)
    reviews = rows[rows["verdict"] != ""]
    if len(reviews) or not run:
        is_bad = (reviews["verdict"] == "reject").groupby(reviews["cell"].to_numpy()).any()
        items = study.items.index.take(is_bad.index.to_numpy(dtype=int) // len(study.dimensions))
    else:
        known = outcomes(study, run)
        known = known[known["outcome"] != Outcome.UNKNOWN]
        is_bad = known["outcome"] == Outcome.FAIL
        items = pd.Index(known["item"])
    return is_bad.groupby(items).sum().reindex(study.items.index).astype(float)


def split(study: Study, *, shares: Sequence[float] | None = None, seed: int = 0, who: str | None = None) -> Split:
    """Give a part to each item of the golden set that has none, balanced on strata and rejections.

    A group and its twins go to one part, and an item that has a part keeps it. Items that `init` set aside go to test.

    Parameters
    ----------
    study
        A study of your own.
    shares
        The aim for few-shot, dev and test over the whole set. By default it is 20, 90 and 90 of 200, and few-shot
        stops growing at 20.
    seed
        The same seed gives the same parts.
    who
        The name for the log; by default the account's.

    Returns
    -------
    Split
        What each part gained and holds.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-split", "shopping").study
    >>> sl.split(study).parts
    {'fewshot': 6, 'dev': 22, 'test': 22}
    """
    if shares is not None and not _are_shares(shares):
        raise SkinlabError("Give three shares, for few-shot, dev and test, as in 20,90,90.")
    with study.writing():
        golden = golden_set(study)
        if golden.empty:
            raise SkinlabError("There is nothing to split. Draw items with `skinlab sample`, or import labels.")
        looks = record_looks(study)
        parts = _planned(study, golden, shares, seed)
        is_new = golden["part"] == ""
        added = {part: int((parts[is_new] == part).sum()) for part in PARTS}
        if is_new.any():
            study.record(SPLIT, who=who, seed=seed, added=added)
            study.save("split.csv", golden.assign(part=parts))
        return Split(
            added=added,
            parts={part: int((parts == part).sum()) for part in PARTS},
            looks=list(dict.fromkeys([*looks, *record_looks(study)])),
            notes=_cautions(study),
            too_late=[name for name in study.names("judge") if _is_too_late(study, name)],
            judge=study.judge(),
            folder=study.argument,
        )


def _are_shares(shares: Sequence[float]) -> bool:
    return len(shares) == len(PARTS) and all(0 <= share < np.inf for share in shares) and sum(shares) > 0


def _is_too_late(study: Study, judge: str) -> bool:
    return 0 < len(holdout.spent_test_items(study, judge)) == len(holdout.items_in(study, "test"))


def set_aside(study: Study) -> list[str]:
    """Seal, and name, the items that `split` will take for test, so that a later judge can be tested on them.

    Only a study that is being made may call this, since it takes it that nobody has read a verdict yet. It sets
    nothing aside without a judge, or with under 100 labelled items.
    """
    with study.writing():
        golden = golden_set(study)
        has_begun = (golden["part"] != "").any() or study.events(SET_ASIDE)
        if has_begun or len(golden) < FEWEST_TO_SET_ASIDE or not study.names("judge"):
            return []
        parts = _planned(study, golden, None, 0)
        items = parts.index[parts == "test"]
        record_looks(study)
        rows = readings.readings(study)
        study.save(readings.FILE, rows[~among(rows["item"], items)])
        study.record(SET_ASIDE, items=sorted(items))
    return sorted(items)


def _planned(study: Study, golden: pd.DataFrame, shares: Sequence[float] | None, seed: int) -> pd.Series:
    """Every golden item's part."""
    parts = _bound(study, golden)
    is_free = parts == ""
    if not is_free.any():
        return parts
    wanted = _wanted(parts[golden["stratum_size"] != REPORTED], shares)
    are_all_read = among(golden.index[is_free], holdout.readable_items(study)).all()
    if shares is None and are_all_read and len(holdout.set_aside_items(study)):
        # The test set is what was set aside, and takes no item whose verdicts were on show.
        wanted = np.array([wanted[0], wanted[1:].sum(), 0])
    return parts.mask(is_free, _dealt(study, golden[is_free], wanted, seed))


def _bound(study: Study, golden: pd.DataFrame) -> pd.Series:
    """The parts that chance has no say in."""
    family = families(study).reindex(golden.index)
    parts = golden["part"]
    examples = [item for source in study.sources.values() for item in source.examples]
    examples += [str(item) for job in (study.settings.judge, study.settings.scorer) for item in job.get("examples", ())]
    of_family = family.map(parts[parts != ""].groupby(family).first()).astype("str").fillna("")
    rules = [
        (parts != "", parts),
        (of_family != "", of_family),
        (family.isin(families(study).reindex(examples)), "fewshot"),
        (family.isin(family[golden["stratum_size"] == REPORTED]), "dev"),
        (family.isin(families(study)[holdout.set_aside_items(study)]), "test"),
    ]
    holds, part = zip(*rules, strict=True)
    return pd.Series(np.select(holds, part, ""), index=golden.index, dtype="str")


def _wanted(parts: pd.Series, shares: Sequence[float] | None) -> Array:
    """How many of the items with no part should go to each, to bring the whole nearest to its shares."""
    aim = np.array(shares or SHARES, dtype=float)
    aim *= len(parts) / aim.sum()
    most_fewshot = SHARES[0]
    if shares is None and aim[0] > most_fewshot:
        half = (len(parts) - most_fewshot) / 2
        aim = np.array([most_fewshot, half, half])
    short = np.maximum(aim - [(parts == part).sum() for part in PARTS], 0)
    return np.asarray(short * (parts == "").sum() / short.sum())


def _dealt(study: Study, free: pd.DataFrame, wanted: Array, seed: int) -> pd.Series:
    """Line the groups up by stratum and verdict, and deal them out at even steps from a random start."""
    random = np.random.default_rng(seed)
    for_fewshot, for_dev, for_test = wanted
    rejected = rejections(study)
    if rejected.isna().all():  # no verdicts: balance on the people's first value
        rejected = pd.Series(answer_key(study, study.run()).value[:: len(study.dimensions)], index=rejected.index)
    items = free.assign(family=families(study), rejected=rejected.fillna(-1)).sort_index()
    groups = items.groupby("family", sort=False).agg(
        size=("part", "size"), draw=("draw", "first"), stratum=("stratum", "first"), rejected=("rejected", "max")
    )
    groups = groups.assign(luck=random.random(len(groups)), part="dev")

    line = groups.sort_values(["rejected", "draw", "stratum", "luck"])
    fewshot = line.index[_evenly(line["size"].to_numpy(), round(for_fewshot), random)].tolist()
    # The line runs from accepted to rejected, so its ends supply a verdict that the steps missed.
    for end, has_verdict in ((0, line["rejected"] == 0), (-1, line["rejected"] > 0)):
        if len(fewshot) > 1 and has_verdict.sum() > 1 and not has_verdict[fewshot].any():
            fewshot[end] = line["luck"][has_verdict].idxmin()
    groups.loc[fewshot, "part"] = "fewshot"

    line = groups.drop(fewshot).sort_values(["draw", "stratum", "rejected", "luck"])
    share = for_test / (for_dev + for_test) if for_test else 0
    groups.loc[line.index[_evenly(line["size"].to_numpy(), share * line["size"].sum(), random)], "part"] = "test"
    return items["family"].map(groups["part"]).reindex(free.index)


def _evenly(sizes: Array, wanted: float, random: np.random.Generator) -> Array:
    """Which groups to take, so that about `wanted` items are spread evenly along the line."""
    share = wanted / max(sizes.sum(), 1)
    is_taken = np.zeros(len(sizes), dtype=bool)
    owed = (random.random() - 0.5) * sizes.min(initial=sizes.sum())
    for at, size in enumerate(sizes.tolist()):
        owed += share * size
        if owed >= size / 2:
            is_taken[at] = True
            owed -= size
    return is_taken


def _cautions(study: Study) -> list[str]:
    parts = study.parts
    notes = [f"The {part} set is empty." for part in PARTS if not (parts == part).any()]
    examples = rejections(study)[parts == "fewshot"]
    if len(examples) and study.run() and not ((examples > 0).any() and (examples == 0).any()):
        notes.append(
            "The few-shot items do not yet include both an accepted and a rejected value. Once there are labels, "
            "move an item over from dev."
        )
    if has_queued(study) and drawn(study).empty and (later := len(with_labelled(study)) - len(study.split)):
        notes.append(
            f"{counted(later, 'item')} labelled since the triage stayed out of the sets, as a triage queue is not a "
            "random sample. To add items to the sets, use `skinlab sample`."
        )
    if len(crossed := crossing(study)):
        notes.append(
            f"These items share a group or a text, but are in different sets. Move them to one set: {listed(crossed)}."
        )
    return notes


def crossing(study: Study) -> pd.Index:
    """The items whose group or twins lie in another part, as after an edit by hand."""
    parts = study.parts[study.parts != ""]
    return parts.index[parts.groupby(families(study)).transform("nunique") > 1]


def move(
    study: Study, items: Iterable[str], to: Literal["dev", "fewshot"], *, why: str, who: str | None = None
) -> list[str]:
    """Move items, with their groups and twins, to dev or few-shot, never back.

    A judge that was measured on a test item is still measured on it afterwards, so a move never raises a permission.

    Parameters
    ----------
    study
        A study of your own.
    items
        Their ids.
    to
        The part that they go to.
    why, who
        For the log. `who` is by default the account's name.

    Returns
    -------
    list of str
        The items that moved.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-move", "invoices").study
    >>> sl.move(study, ["INV-005"], "dev", why="It is quoted in the guide.")
    ['INV-005']
    """
    asked = pd.Index([items] if isinstance(items, str) else list(items), dtype="str").unique()
    part = to.lower().replace("-", "")
    if part not in ("dev", "fewshot"):
        raise SkinlabError("Items move only from test to dev to fewshot. For new test items, draw a sample.")
    if not why.strip():
        raise SkinlabError("Say why the items move, with --why. It goes in the log.")
    with study.writing():
        if len(unknown := asked.difference(study.items.index)):
            raise SkinlabError(f"The study has no item {listed(unknown)}.")
        golden = _with_rows(golden_set(study), asked)
        if has_queued(study):
            golden.loc[asked.difference(study.split.index), "stratum"] = QUEUED
        parts = golden["part"][among(golden.index, holdout.with_families(study, asked))]
        if part == "dev" and len(back := parts.index[parts == "fewshot"]):
            raise SkinlabError(f"{listed(back)} may have been in a prompt, and cannot go back from fewshot to dev.")
        moved: list[str] = parts.index[parts != part].tolist()
        if moved:
            record_looks(study)
            left = parts.index[parts.isin(["test", ""])].tolist()
            study.record(MOVE, who=who, why=why, to=part, items=moved, left=left)
            study.save("split.csv", golden.assign(part=golden["part"].mask(golden.index.isin(moved), part)))
            record_looks(study)
    return moved
