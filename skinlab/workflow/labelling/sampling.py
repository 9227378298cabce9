"""Draw items for people to label, and keep every item's chance, so that later figures stand for the catalogue."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.answer_key import Array, stacked
from skinlab.study.folder import Study
from skinlab.study.holdout import families, read_items
from skinlab.study.spelling import name_key, unify
from skinlab.study.splits import golden_set, move, split
from skinlab.study.weights import DRAWS, SAMPLE, chances
from skinlab.text import listed
from skinlab.workflow.labelling.strata import REST, Quota, allocated, category_quotas, is_quota, quotas_for, stratified

REPORTED = "reported by users"
NO_CHANCE = 1e-8  # draws.csv rounds its chances


@dataclass(frozen=True)
class Sample(Result):
    """One draw. `reported` are the items added because users reported them: they have no weight in any estimate."""

    draw: str
    run: str  # whose items were drawn from, and whose values set the quotas
    asked: int
    items: list[str]
    reported: list[str]
    used_up: int  # items that this draw could not reach, as earlier draws took all of their kind
    strata: pd.DataFrame  # stratum, size, drawn
    quotas: pd.DataFrame  # quota, wanted, drawn, available, met
    folder: str = for_view()


@dataclass(frozen=True)
class Retired(Result):
    """The items that went from test to dev, and the draw that replaces them unless none was wanted."""

    items: list[str]
    sample: Sample | None
    folder: str = for_view()


def sample(
    study: Study,
    n: int = 200,
    *,
    by: str | None = None,
    quotas: Mapping[str, int] | None = None,
    reported: int | None = None,
    run: str | None = None,
    seed: int = 0,
    who: str | None = None,
) -> Sample:
    """Draw items for people to label, at random within strata and one from a group, and add them to the golden set.

    Every item's chance is stored, so that later figures stand for all the items whatever the quotas were.

    Parameters
    ----------
    study
        The study to change.
    n
        How many items to add.
    by
        The item column of categories. By default "category".
    quotas
        The least number of items with a value in an item column, or from the run on a dimension, as in
        `{"queue=legal": 60}`. Costly values have quotas already.
    reported
        The most items that users reported to add on top. By default a tenth of `n`.
    run
        The draw is from the items that this run answered. By default the current run.
    seed
        The same seed gives the same draw.
    who
        For the log. By default your login.

    Returns
    -------
    Sample
        The drawn `items`, with tables of the `strata` and the `quotas`.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-sample", "skincare").study
    >>> len(sl.sample(study, 40, quotas={"redness=1": 10}).items)
    40
    """
    if n < 1 or seed < 0 or (reported or 0) < 0:
        raise SkinlabError("A sample needs at least one item, and a seed of 0 or more.")
    with study.writing():
        run = study.run(run)
        by = _category_column(study, by)
        golden = golden_set(study)
        frame = _frame(study, run, golden, by, seed)
        _require_free_items(frame)
        frame, wishes = _planned(study, frame, quotas_for(study, run, n, quotas or {}), by, n)
        free = frame[frame["stands"] & frame["free"]]
        counts = allocated(free["stratum"], wishes, n)

        earlier = _earlier_chances(study, frame)
        number = len({*golden["draw"], *earlier["draw"]} - {""}) + 1
        draw = _unused_name(number, set(golden["draw"]))
        chosen = spread(free, counts, np.random.default_rng([seed, number]))
        extra = _reported(study, frame, golden.index.union(chosen), n // 10 if reported is None else reported)
        chance = _chances(frame, counts / free["stratum"].value_counts(), earlier)
        sizes = frame["stratum"].value_counts()

        odds = frame[["stratum"]].assign(draw=draw, chance=chance).reset_index()
        study.save(DRAWS, pd.concat([earlier, odds], ignore_index=True).round({"chance": 9}))
        asked: dict[str, Any] = {"quotas": {text: int(wanted) for text, wanted in quotas.items()}} if quotas else {}
        study.record(SAMPLE, who=who, draw=draw, seed=seed, run=run, by=by, n=len(chosen), **asked)
        study.save("split.csv", _grown(golden, draw, frame.loc[chosen, "stratum"], sizes, extra))
    strata = pd.DataFrame({"size": sizes, "drawn": counts.reindex(sizes.index, fill_value=0)})
    return Sample(
        draw=draw,
        run=run,
        asked=n,
        items=list(chosen),
        reported=list(extra),
        used_up=int((chance < NO_CHANCE).sum()),
        strata=strata.rename_axis("stratum").reset_index(),
        quotas=_quota_table(wishes, free.index.isin(chosen)),
        folder=study.argument,
    )


def _require_free_items(frame: pd.DataFrame) -> None:
    if frame.empty:
        raise SkinlabError("The study has no items to draw from. Add them with `skinlab import --as items`.")
    if not frame["free"].any():
        raise SkinlabError(
            "Every item is in the golden set already, or shares a group with one. Import more items and their run."
        )


def _planned(
    study: Study, frame: pd.DataFrame, quotas: list[Quota], by: str, n: int
) -> tuple[pd.DataFrame, list[Quota]]:
    """The frame with each item's `stratum`, and all the quotas, over the groups that are free to be drawn."""
    groups = frame[frame["stands"]]
    positions = study.items.index.get_indexer(groups.index)
    quotas = [quota.among(positions) for quota in quotas]
    strata = stratified(groups["category"], quotas, n).set_axis(groups["family"])
    quotas += category_quotas(by, groups["category"], n)
    is_free = groups["free"].to_numpy()
    return frame.assign(stratum=frame["family"].map(strata)), [quota.among(is_free) for quota in quotas]


def _unused_name(number: int, taken: set[str]) -> str:
    while str(number) in taken:
        number += 1
    return str(number)


def _chances(frame: pd.DataFrame, rates: pd.Series, earlier: pd.DataFrame) -> pd.Series:
    """Each item's chance in this draw: that it stands for its group, was not drawn before, and is drawn now."""
    drawn_before = earlier.groupby("item")["chance"].sum().reindex(frame.index, fill_value=0)
    still_there = (1 / frame["members"] - drawn_before).clip(lower=0)
    return frame["stratum"].map(rates).fillna(0) * still_there


def _grown(golden: pd.DataFrame, draw: str, strata: pd.Series, sizes: pd.Series, reported: pd.Index) -> pd.DataFrame:
    """The rows of split.csv, with those of a new draw. An item that has a part keeps it."""
    drawn = pd.DataFrame({"stratum": strata, "stratum_size": strata.map(sizes)})
    rows = pd.concat([drawn, pd.DataFrame({"stratum": REPORTED, "stratum_size": 0}, index=reported)])
    rows = rows.assign(draw=draw, part=golden["part"].reindex(rows.index, fill_value=""))
    grown = pd.concat([golden.drop(rows.index, errors="ignore"), rows]).rename_axis("item")
    return grown.fillna({column: "" for column in grown if column != "stratum_size"})


def _quota_table(quotas: list[Quota], is_drawn: Array) -> pd.DataFrame:
    rows = [(quota.name, quota.wanted, int(quota.holds[is_drawn].sum()), int(quota.holds.sum())) for quota in quotas]
    table = pd.DataFrame(rows, columns=["quota", "wanted", "drawn", "available"])
    return table.assign(met=table["drawn"] >= table["wanted"])


def _category_column(study: Study, by: str | None) -> str:
    columns = {name_key(column): column for column in study.items.columns}
    if by and name_key(by) not in columns:
        raise SkinlabError(f'The items have no column "{by}". They have {listed(study.items.columns, 40)}.')
    return str(columns.get(name_key(by or "category"), ""))


def _frame(study: Study, run: str, golden: pd.DataFrame, by: str, seed: int) -> pd.DataFrame:
    """The items that can be drawn, in an order of their own. One `stands` for each group, the same in every draw."""
    items = study.items
    if run:
        has_values = items.index.isin(study.ratings(run)["item"].unique())
        items = items[has_values | items.index.isin(study.outputs(run).index)]
    frame = pd.DataFrame({"category": unify(items[by]).replace("", REST) if by else REST}, index=items.index)
    frame = shuffled(frame.assign(family=families(study).reindex(items.index)), seed)
    taken = families(study)[golden.index[golden["stratum_size"] != 0]]
    return frame.assign(
        stands=~frame["family"].duplicated(),
        members=frame.groupby("family")["family"].transform("size"),
        free=~frame["family"].isin(taken),
    )


def shuffled(frame: pd.DataFrame, seed: object) -> pd.DataFrame:
    """Rows in an order that depends only on their ids and the seed."""
    return frame.iloc[np.argsort(pd.util.hash_array((f"{seed} " + frame.index).to_numpy(dtype=object)))]


def spread(items: pd.DataFrame, counts: pd.Series, random: np.random.Generator) -> pd.Index:
    """So many of each `stratum`, with equal chances, at even steps through its `category` values."""
    line = items.assign(luck=random.random(len(items))).sort_values(["category", "luck"])
    picks = []
    for name, members in line.groupby("stratum"):
        steps = (random.random() + np.arange(counts[name])) * len(members) / max(counts[name], 1)
        picks.append(members.index[steps.astype(int)])
    return items.index[:0].append(picks)


def _earlier_chances(study: Study, frame: pd.DataFrame) -> pd.DataFrame:
    """The chances of the draws in split.csv. Of a draw made elsewhere, only the drawn items' strata are known.

    Its other items are put in the stratum that has their category's name, or else given the draw's overall chance.
    """
    drawn = study.split[study.split["stratum_size"] > 0]
    tables = [chances(study)[chances(study)["draw"].isin(study.split["draw"])]]
    for draw, members in drawn[~drawn["draw"].isin(tables[0]["draw"])].groupby("draw"):
        strata = members.groupby("stratum")["stratum_size"].agg(drawn="size", whole="first")
        stratum = members["stratum"].combine_first(frame["category"]).rename_axis("item")
        overall = len(members) / strata["whole"].sum()
        chance = stratum.map(strata["drawn"] / strata["whole"]).fillna(overall).clip(upper=1)
        tables.append(pd.DataFrame({"draw": draw, "stratum": stratum, "chance": chance}).reset_index())
    return pd.concat(tables, ignore_index=True)


def _reported(study: Study, frame: pd.DataFrame, held: pd.Index, most: int) -> pd.Index:
    """The items that users reported most, one a group, from groups that the golden set lacks."""
    reports = stacked(study, "feedback")["item"].value_counts().sort_index()
    waiting = frame[~frame["family"].isin(families(study)[held])].join(reports.rename("reports"), how="inner")
    return waiting.sort_values("reports", ascending=False, kind="stable").drop_duplicates("family").index[:most]


def retire(
    study: Study, *, why: str, everything: bool = False, n: int | None = None, seed: int = 0, who: str | None = None
) -> Retired:
    """Move the test items whose verdicts were read to dev, and draw new ones for the test set.

    Both happen or neither does. The new draw keeps the categories of the last one and, in proportion, the quotas that
    were asked for before. Its items need labels.

    Parameters
    ----------
    study
        The study to change.
    why, who
        For the log. `who` is by default your login.
    everything
        Replace the whole test set, read or not.
    n
        How many items to draw. By default as many as leave the test set; 0 for none.
    seed
        The same seed gives the same draw.

    Returns
    -------
    Retired
        The `items` that went to dev, and the `sample` that takes their place.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-retire", "skincare").study
    >>> len(sl.retire(study, why="A year old", everything=True).sample.items)
    90
    """
    with study.writing():
        test = study.parts.index[study.parts == "test"]
        if test.empty:
            raise SkinlabError("The study has no test set. Make one with `skinlab sample` and `skinlab split`.")
        spent = test if everything else read_items(study)
        if spent.empty:
            raise SkinlabError(
                "No test item's verdicts have been read, so none needs replacing. To replace the whole test set all "
                "the same, give --all."
            )
        if (study.split["part"] == "").any():
            split(study, seed=seed, who=who)
        moved = move(study, spent, "dev", why=why, who=who)
        if n == 0:
            return Retired(moved, None, study.argument)
        if not _frame(study, study.run(), golden_set(study), "", seed)["free"].any():
            raise SkinlabError(
                "No item is left to replace them. Import more, or give -n 0 to retire them all the same."
            )
        n = n or len(moved)
        draws = study.events(SAMPLE)
        by = draws[-1].get("by") if draws else None
        drawn = sample(study, n, by=by, quotas=_quotas_again(study, n), reported=0, seed=seed, who=who)
        split(study, shares=(0, 0, 1), seed=seed, who=who)
    return Retired(moved, drawn, study.argument)


def _quotas_again(study: Study, n: int) -> dict[str, int]:
    """Each quota of the earlier draws, as the same share of `n` items that it was of all of theirs."""
    draws = study.events(SAMPLE)
    total = sum(draw["n"] for draw in draws)
    wanted = Counter[str]()
    for draw in draws:
        wanted.update(draw.get("quotas", {}))
    return {text: math.ceil(count * n / total) for text, count in wanted.items() if is_quota(study, text)}
