"""Do the people, and the judge, still answer the same cases as they did?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from skinlab.analysis.ceiling import ceiling
from skinlab.analysis.counting import Scales, counted_as
from skinlab.analysis.pairing import UNIT, answers, are_reviews, located, same_judge, scales_of
from skinlab.stats import Draws, draw, regression_chance
from skinlab.stats.estimate import TWO_SIDED
from skinlab.study.answer_key import Array, stacked
from skinlab.study.folder import Study
from skinlab.text import counted
from skinlab.workflow.shipping.cases import CELL
from skinlab.workflow.shipping.drifting import Answer, Shift
from skinlab.workflow.shipping.judging import chosen_judge

LONG_TEXTS = ["reason", "evidence", "cause"]


class Lean(NamedTuple):
    """A way in which answers may move: a step of 1, 0 or -1 on each cell, and the words for each direction."""

    steps: Array
    up: str
    down: str


def rater_drift(earlier: Study, later: Study, dimensions: list[str]) -> dict[str, Answer]:
    """An answer for each person who labelled cases of the earlier quarter again."""
    old = stacked(earlier, "human")
    new = stacked(later, "human")
    new = new[new["source"].isin(_since(earlier, later, later.names("human")))]
    repeated = {name: _again(old[old["rater"] == name], rows, dimensions) for name, rows in new.groupby("rater")}
    repeated = {name: pairs for name, pairs in repeated.items() if len(pairs)}
    return {name: _steadiness(later, name, pairs, TWO_SIDED / len(repeated)) for name, pairs in repeated.items()}


def judge_drift(earlier: Study, later: Study, dimensions: list[str]) -> Answer:
    """The later quarter's judge against the earlier one's verdicts on the same cases."""
    before = chosen_judge(earlier, None)
    after = chosen_judge(later, None)
    if not (before and after):
        return Answer(Shift.CANNOT_COMPARE, "One of the quarters has no judge.")
    is_same = earlier.sources[before].identity == later.sources[after].identity
    names = same_judge(later, after)
    if is_same:
        names = _since(earlier, later, names)

    old = pd.concat([earlier.ratings(name).drop(columns=LONG_TEXTS) for name in reversed(same_judge(earlier, before))])
    items = old["item"].unique()
    new = [rows.drop(columns=LONG_TEXTS)[rows["item"].isin(items)] for rows in map(later.ratings, reversed(names))]
    pairs = _again(old, pd.concat([old[:0], *new]), dimensions)
    if len(pairs):
        found = _steadiness(later, after, pairs, TWO_SIDED)
    else:
        found = Answer(Shift.CANNOT_COMPARE, f"{after} has not judged the earlier quarter's cases again.")
    if is_same:
        return found
    return Answer(Shift.CHANGED, f"The prompt or model is no longer that of {before}. {found.summary}", found.estimate)


def _since(earlier: Study, later: Study, names: list[str]) -> list[str]:
    """The sources that are new. A label that was merely kept from the earlier quarter is no second opinion."""
    kept = {(source.name, source.created) for source in earlier.sources.values()}
    return [name for name in names if (name, later.sources[name].created) not in kept]


def _again(old: pd.DataFrame, new: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    """The later rows about the very thing that an earlier row was about, with both answers as `then` and `now`."""
    about = [*CELL, "reviewed", "seen"]
    reviews = are_reviews(new)

    def answered(rows: pd.DataFrame, column: str) -> pd.DataFrame:
        rows = rows.assign(**{column: answers(rows, reviews=reviews)})
        kept = ((rows["reviewed"] != "") == reviews) & (rows[column] >= 0) & rows["dimension"].isin(dimensions)
        return rows[kept].drop_duplicates(about, keep="last")

    return answered(new, "now").merge(answered(old, "then")[[*about, "then"]], on=about)[[*UNIT, "then", "now"]]


def _steadiness(study: Study, name: str, pairs: pd.DataFrame, tail: float) -> Answer:
    """Changed if the answers lean one way, by a sign test over groups, or agree poorly with the earlier ones."""
    reviews = bool((pairs["reviewed_code"] >= 0).any())
    cells = located(study, pairs)
    scales = scales_of(study, reviews=reviews)
    changes = _leans_found(cells, scales, tail, reviews=reviews)

    kappa = _with_themselves(cells, scales)
    needed = study.settings.thresholds.ceiling
    if kappa.upper() < needed:
        # Where the guide is known to be vague, differing from oneself shows no change.
        clear = _with_themselves(cells[~cells["dimension"].isin(ceiling(study, "").vague)], scales)
        if clear.upper() < needed:
            low = clear.estimate()
            changes.append(
                f"agrees poorly with the earlier answers (kappa {low.value:z.2f}, {low.low:z.2f} to {low.high:z.2f})"
            )

    differs = cells["then"] != cells["now"]
    summary = f"{name} gave the same answer on {(~differs).sum():,} of {counted(len(cells), 'repeated case')}"
    if len(scales) > 1 and differs.any():
        differing = cells["dimension"][differs].value_counts()
        summary += f", and differed most on {differing.index[0]} ({differing.iloc[0]:,})"
    if changes:
        return Answer(Shift.CHANGED, f"{summary}; now {'; '.join(changes)}.", kappa.estimate())
    return Answer(Shift.NOT_SHOWN, f"{summary}.", kappa.estimate())


def _with_themselves(cells: pd.DataFrame, scales: Scales) -> Draws:
    return draw(counted_as("level", cells, scales, cells["then"].to_numpy(), cells["now"].to_numpy()))


def _leans_found(cells: pd.DataFrame, scales: Scales, tail: float, *, reviews: bool) -> list[str]:
    """Half of the chance of a false alarm goes to the lean over all dimensions, and the rest share the other half."""
    in_level = list(_in_level(cells, scales, reviews=reviews))
    single = in_level if reviews else [*in_level, *_in_values(cells, scales)]
    overall = Lean(sum((lean.steps for lean in in_level), np.zeros(len(cells))), "more lenient", "stricter")
    found = []
    for lean, level in [(overall, tail / 2), *((lean, tail / 2 / len(single)) for lean in single)]:
        net = np.bincount(cells["group"], lean.steps)
        ups = int((net > 0).sum())
        downs = int((net < 0).sum())
        if regression_chance(max(ups, downs), min(ups, downs), 1) < level:
            found.append(lean.up if ups > downs else lean.down)
    return found


def _in_level(cells: pd.DataFrame, scales: Scales, *, reviews: bool) -> Iterator[Lean]:
    """Higher scores, or fewer rejections, on each dimension that has an order."""
    then = cells["then"].to_numpy()
    now = cells["now"].to_numpy()
    rise = np.sign(then - now if reviews else now - then)
    for on, (dimension, scale) in enumerate(scales.items()):
        if reviews or scale.ordered:
            applies = (cells["on"].to_numpy() == on) & (then != scale.off_code) & (now != scale.off_code)
            yield Lean(np.where(applies, rise, 0), f"more lenient on {dimension}", f"stricter on {dimension}")


def _in_values(cells: pd.DataFrame, scales: Scales) -> Iterator[Lean]:
    """More of one value, for each that has no place in an order."""
    for on, (dimension, scale) in enumerate(scales.items()):
        for code, value in enumerate(scale.values):
            if not scale.ordered or value == scale.not_applicable:
                gained = (cells["now"] == code).astype(int) - (cells["then"] == code)
                steps = np.where(cells["on"] == on, gained, 0)
                yield Lean(
                    steps, f'gives "{value}" more often on {dimension}', f'gives "{value}" less often on {dimension}'
                )
