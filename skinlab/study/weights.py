"""How the golden set was drawn, from the strata kept in split.csv and the chances kept in draws.csv."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.memory import remembered

DRAWS = "draws.csv"
DRAW_COLUMNS = ["item", "draw", "stratum", "chance"]
SAMPLE = "sample"  # a logged event: draw, seed, run, by, n
TRIAGE = "triage"  # another: judge, identity, risk, run, measure, goal, shown, cutoff, left_out, queued, items
FEWEST_GOLDEN = 20  # items that can carry a figure of agreement by themselves
QUEUED = "queued"  # the stratum of an item that was moved into the golden set after a triage's queue
STRATUM = ["draw", "stratum"]


class Record(StrEnum):
    """What is known of how the labelled items were chosen."""

    NOTHING = "nothing"  # they are taken to be a simple random sample
    STRATA = "strata"  # split.csv gives the size of each drawn item's stratum
    CHANCES = "chances"  # draws.csv gives every item's chance as well


@dataclass(frozen=True)
class Design:
    """The sample, in units of the catalogue's items.

    `stands_for` has the items that may enter a rate, each with one over its chance. `undrawn` has the rest of the
    catalogue: `items`, how many a row covers, and `stands_for`, which is infinite where no draw could reach them. With
    chances on record it has a row for each item, and with strata alone a row for each stratum.
    """

    record: Record
    is_users_own: bool  # the strata were not made by `sample`
    stands_for: pd.Series
    undrawn: pd.DataFrame

    @property
    def unreached(self) -> pd.Index:
        """The items that no draw could reach, where chances are on record."""
        return self.undrawn.index[np.isinf(self.undrawn["stands_for"])]


@remembered
def chances(study: Study) -> pd.DataFrame:
    """For each draw, every item that the catalogue then had: its stratum, and its chance of being drawn."""
    table = study.table(DRAWS, DRAW_COLUMNS)
    chance = pd.to_numeric(table["chance"].str.replace(",", "."), errors="coerce").astype(float)
    if len(bad := table.index[~chance.between(0, 1)]):
        raise SkinlabError(f"{DRAWS}, row {bad[0]}: the chance must be a number from 0 to 1. Restore the file.")
    return table[DRAW_COLUMNS].assign(chance=chance)


def drawn(study: Study) -> pd.DataFrame:
    """The rows of split.csv that a sample drew by chance."""
    return study.split[study.split["stratum_size"] > 0]


def reported(study: Study) -> pd.Index:
    """The items that joined the golden set because users complained of them."""
    return study.split.index[study.split["stratum_size"] == 0]


def has_queued(study: Study) -> bool:
    """Whether a triage has picked items for people by a judge's answers, so that later labels are no random sample."""
    return any(entry["shown"] and entry.get("queued") for entry in study.events(TRIAGE))


def grows_by_draws(study: Study) -> bool:
    """Whether split.csv is the whole golden set. Until a sample or a triage's queue, any labelled item joins it."""
    return bool(study.split["stratum_size"].notna().any()) or has_queued(study)


def in_sample(study: Study, items: Any) -> NDArray[Any]:
    """Which of `items` may enter a rate: those drawn by chance or, until there is a sample, all that nobody picked."""
    if len(drawn(study)):
        return np.asarray(pd.Index(items).isin(drawn(study).index))
    is_picked = pd.Index(items).isin(reported(study))
    if has_queued(study):
        is_picked |= ~pd.Index(items).isin(study.split.index[study.split["stratum"] != QUEUED])
    return np.asarray(~is_picked)


def population(study: Study) -> float:
    """How many items the largest draw was made from, which may be more than the study holds; NaN with no sample."""
    return float(drawn(study).drop_duplicates(STRATUM).groupby("draw")["stratum_size"].sum().max())


@remembered
def design(study: Study) -> Design:
    """What each sampled item stands for, and how thinly the sample reached the others."""
    sample = drawn(study)
    if sample.empty:
        alike = pd.Series(1.0, index=study.items.index[in_sample(study, study.items.index)])
        return Design(Record.NOTHING, True, alike, pd.DataFrame(columns=["items", "stands_for"], dtype=float))

    by_strata = pd.Series(_within_draws(sample) * population(study) / len(sample), index=sample.index)
    on_record = chances(study)[chances(study)["draw"].isin(sample["draw"].unique())]
    if on_record.empty:
        strata = sample.assign(stands_for=by_strata).groupby("stratum")
        rows = strata["stands_for"].agg(["sum", "size", "max"])
        undrawn = pd.DataFrame({"items": (rows["sum"] - rows["size"]).round().clip(lower=0), "stands_for": rows["max"]})
        return Design(Record.STRATA, not study.events(SAMPLE), by_strata, undrawn)

    chance = (
        on_record.groupby("item", sort=False)["chance"].sum().reindex(study.items.index, fill_value=0).clip(upper=1)
    )
    # Draws pass over what the golden set already holds, so an item that was labelled before them stands for itself.
    held_before = study.split.index[study.split["stratum_size"].isna()]
    chance[held_before] = 1
    every = 1 / chance
    sampled = every[sample.index.append(held_before)]
    others = every[~every.index.isin(sampled.index)]
    undrawn = pd.DataFrame({"items": 1.0, "stands_for": others})
    return Design(Record.CHANCES, False, sampled.replace(np.inf, np.nan).fillna(by_strata), undrawn)


def sampling_weights(study: Study, items: Any) -> NDArray[Any]:
    """A weight for each entry of `items` (ids, which may repeat), so that they stand for the whole catalogue.

    An item's weight is one over its chance of being among these items, summed over the draws. Where split.csv came
    without draws.csv, each draw is taken as a sample of the whole: an item stands for its stratum's size over the
    number of these items in that stratum. Drawn items have a mean weight of 1, and those that users reported have 0.

    Any other item has 1, as evidence of how raters agree; a rate takes only those `in_sample`. Once there is a sample
    or a triage's queue, items outside split.csv have 0, unless too few of these items are inside it.
    """
    which, distinct = pd.factorize(pd.Index(items))
    by_chance = drawn(study).reindex(distinct).dropna(subset="stratum_size")
    weights = _within_draws(by_chance)
    if len(chances(study)):
        exact = 1 / _chance_among(study, by_chance)
        weights.update(exact / exact.mean())
    golden = distinct.isin(study.split.index)
    counts = study.split["stratum_size"].reindex(distinct) != 0
    if (len(drawn(study)) or has_queued(study)) and (golden & counts).sum() >= FEWEST_GOLDEN:
        counts &= golden
    return np.asarray(weights.reindex(distinct).fillna(counts.astype(float)).to_numpy(dtype=float)[which])


def _within_draws(sample: pd.DataFrame) -> pd.Series:
    """Each item's share of its stratum, scaled to a mean of 1 in each draw."""
    weights = sample["stratum_size"] / sample.groupby(STRATUM)["part"].transform("size")
    return weights / weights.groupby(sample["draw"]).transform("mean")


def _chance_among(study: Study, some: pd.DataFrame) -> pd.Series:
    """Each draw's chance of an item, times the share of that stratum's drawn items that are among `some`."""
    split = drawn(study)
    among = pd.Series(split.index.isin(some.index), index=split.index)
    kept = among.groupby([split["draw"], split["stratum"]]).mean().rename("kept")
    rows = chances(study)[chances(study)["item"].isin(some.index)].join(kept, on=STRATUM)
    share = rows["kept"].fillna(rows["draw"].map(among.groupby(split["draw"]).mean()))
    chance = (rows["chance"] * share).groupby(rows["item"]).sum()
    return chance[chance > 0]
