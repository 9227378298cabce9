"""What one person is asked to label, and what they have answered so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.study.answer_key import outcomes, stacked
from skinlab.study.folder import Study
from skinlab.study.guide import require_answered
from skinlab.study.ratings import is_usable
from skinlab.study.settings import digest
from skinlab.study.sides import order_for
from skinlab.study.spelling import name_key
from skinlab.study.splits import golden_set, with_labelled
from skinlab.study.store import file_stem, require_portable
from skinlab.text import command, listed
from skinlab.workflow.labelling.sampling import shuffled

ABSTAIN = "abstain"
VERDICTS = ["yes", "no", ABSTAIN]
QUESTION = ["item", "dimension", "score", "explanation", "seen", "version"]
ANSWER = ["verdict", "value", "reason", "cause", "status", "source"]


@dataclass(frozen=True)
class Assignment(Result):
    """One person's cells, by item, in an order that gives nothing away.

    `cells` has item, dimension, `score` and `explanation` (the run's, if it is reviewed), seen, version, `order` (in
    which to show a pair) and `done`. A cell that is done has the person's verdict, value, reason, cause, status and
    source. `unscored` counts the cells left out because the run has no current answer on them.
    """

    rater: str
    run: str  # "" where the rater sees nothing of any run
    reviews: bool
    cells: pd.DataFrame
    unscored: int
    noun: str = for_view()
    minutes_per_cell: float = for_view()

    def stamp(self, *marks: str) -> str:
        """The value of the `sheet` column. Answers with one stamp make one source."""
        return f"{digest(self.run)}-{digest(self.rater, *marks)}"

    def next_item(self, skipped: Sequence[str] = ()) -> str | None:
        """The first item that has an open cell. The `skipped` ones come last, in their order."""
        waiting = self.cells["item"][~self.cells["done"]].unique().tolist()
        turn = {item: at for at, item in enumerate(skipped)}
        return min(waiting, key=lambda item: turn.get(item, -1), default=None)


def assignment(
    study: Study,
    rater: str,
    *,
    run: str | None = None,
    direct: bool = False,
    panel: int | None = None,
    relabel: int | None = None,
    unknown: bool = False,
    items: Sequence[str] | None = None,
    seed: int = 0,
) -> Assignment:
    """List the cells that one person is to label, with the answers that they have given so far.

    The person reviews the run's scores. They give their own values if the run is text, if there is no run, or if
    `direct` is set.

    Parameters
    ----------
    study
        A study with a golden set, unless `items` are given.
    rater
        The person's name.
    run
        By default the current run; with `relabel`, the run that this person labelled most.
    direct
        Show no score, and ask for the person's own value.
    panel
        Only so many items, the same for everyone.
    relabel
        So many items that this person has labelled, asked again without their answers.
    unknown
        Only the cells on which the labels at hand cannot judge the run.
    items
        These items in this order, whether or not they are in the golden set.
    seed
        Chooses the items for `panel` and `relabel`.

    Returns
    -------
    Assignment
        `cells` has a row for each item and dimension, and `next_item()` names the next to label.

    Examples
    --------
    >>> import skinlab as sl
    >>> print(sl.assignment(sl.Study.open("skincare"), "Zoe", panel=10))
    0 of 10 products done, about 60 min left
    """
    require_answered(study)
    if [bool(panel), bool(relabel), unknown, items is not None].count(True) > 1:
        raise SkinlabError("Choose one: the panel's items, items to label again, unknown cases, or a list of items.")
    rater = person_named(study, rater)
    if relabel and not run:
        run = _most_labelled(study, rater)
    run = study.run(run)
    is_text = study.gives_text(run)
    reviews = bool(run) and not is_text and not direct
    run_shown = run if is_text or reviews else ""

    golden = with_labelled(study) if unknown else golden_set(study)
    cells = _cells(study, _in_turn(study, golden, items, f"{rater} {relabel}"), run_shown, reviews)
    asked = cells[cells["answerable"]]
    asked = _with_answers(asked, _about(asked, labels_of(study, rater)))
    if relabel:
        asked = asked[asked["status"] == "ok"].assign(done=False, **dict.fromkeys(ANSWER, ""))
        asked = _miniature(golden, asked, pd.Series(), relabel, f"{seed} {study.quarter}")
    elif panel:
        once_each = _about(asked, stacked(study, "human")).drop_duplicates(["cell", "rater"])
        asked = _miniature(golden, asked, once_each["item"][once_each.duplicated("cell")], panel, f"{seed} panel")
    elif unknown and run:
        is_unknown = (outcomes(study, run)["outcome"] == "unknown").to_numpy()
        case = asked["cell"] // len(study.dimensions) if is_text else asked["cell"]
        asked = asked[is_unknown[case]]
    return Assignment(
        rater=rater,
        run=run_shown,
        reviews=reviews,
        cells=asked.assign(order=_orders(study, asked, rater))[[*QUESTION, "order", "done", *ANSWER]].reset_index(
            drop=True
        ),
        unscored=int((~cells["answerable"]).sum()),
        noun=study.settings.noun,
        minutes_per_cell=study.settings.minutes_per_item / len(study.dimensions),
    )


def person_named(study: Study, rater: str) -> str:
    """A rater's name as the study spells it."""
    rater = " ".join(rater.split())
    for source in study.sources.values():
        if name_key(rater) in (name_key(source.rater), name_key(source.name)):
            if source.kind != "human":
                raise SkinlabError(
                    f'"{rater}" is already the name of a judge, a run or another source that is not a person. '
                    "Choose another name."
                )
            return source.rater
    require_portable(file_stem(rater))
    return rater


def labels_of(study: Study, rater: str) -> pd.DataFrame:
    """One person's labels that are not stale, earlier rounds first. It reads no one else's, to keep a save quick."""
    sources = [source for source in study.sources.values() if source.kind == "human" and source.rater == rater]
    sources.sort(key=lambda source: (source.quarter, source.round))
    columns = ["item", "cell", "reviewed", "seen", "stale", *ANSWER]
    frames = [study.ratings(source.name).assign(source=source.name)[columns] for source in sources]
    if not frames:
        return pd.DataFrame(columns=columns, dtype="str").astype({"cell": int, "stale": bool})
    rows = pd.concat(frames, ignore_index=True)
    return rows[~rows["stale"]]


def _most_labelled(study: Study, rater: str) -> str:
    """A later run would hide the scores that it mended, which are the ones that this person rejected."""
    runs = labels_of(study, rater)["source"].map({name: source.run for name, source in study.sources.items()})
    return str(next(iter(runs[runs.isin(study.names("system"))].mode()), ""))


def _in_turn(study: Study, golden: pd.DataFrame, items: Sequence[str] | None, seed: str) -> pd.Index:
    """The items that were asked for, or else the golden set in an order of this rater's own."""
    if items is None:
        if golden.empty:
            raise SkinlabError(f"The golden set is empty. Draw items with `{command('sample', study.argument)}`.")
        return shuffled(golden, seed).index
    asked = pd.Index([items] if isinstance(items, str) else list(items), dtype="str").unique()
    if len(absent := asked[study.items.index.get_indexer(asked) < 0]):
        raise SkinlabError(f"The study has no item {listed(absent)}.")
    return asked


def _cells(study: Study, items: pd.Index, run: str, reviews: bool) -> pd.DataFrame:
    """Every dimension of these items. A cell is `answerable` unless the run gave nothing to label there."""
    count = len(study.dimensions)
    item = study.items.index.get_indexer(items).repeat(count)
    on = np.tile(np.arange(count), len(items))
    cell = item * count + on
    versions = [str(dimension.version) for dimension in study.dimensions.values()]
    cells = pd.DataFrame(
        {
            "item": study.items.index.take(item),
            "dimension": pd.Index(study.dimensions, dtype="str").take(on),
            "cell": cell,
            "seen": study.seen(run).array.take(item),
            "version": pd.Index(versions, dtype="str").take(on),
        }
    )
    if not reviews:
        has_text = study.outputs(run).reindex(cells["item"], fill_value="").array != "" if run else True
        return cells.assign(score="", explanation="", answerable=has_text)
    given = study.ratings(run)
    given = given.loc[is_usable(given), ["cell", "value", "reason"]].set_index("cell").reindex(cell, fill_value="")
    scores = given["value"].array
    return cells.assign(score=scores, explanation=given["reason"].array, answerable=scores != "")


def _about(cells: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The labels that answer these very questions."""
    at = pd.Index(cells["cell"]).get_indexer(rows["cell"])
    same_score = rows["reviewed"] == cells["score"].array.take(at, allow_fill=True)
    same_text = rows["seen"] == cells["seen"].array.take(at, allow_fill=True)
    return rows[~rows["stale"] & same_score & same_text]


def _with_answers(cells: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    latest = labels.drop_duplicates("cell", keep="last").set_index("cell")[ANSWER]
    answers = latest.reindex(cells["cell"], fill_value="").set_axis(cells.index)
    return pd.concat([cells, answers], axis=1).assign(done=answers["source"] != "")


def _orders(study: Study, cells: pd.DataFrame, rater: str) -> list[str]:
    pairs = {name for name, dimension in study.dimensions.items() if dimension.pair}
    asked = zip(cells["item"].tolist(), cells["dimension"].tolist(), strict=True)
    return [order_for(rater, item) if dimension in pairs else "" for item, dimension in asked]


def _miniature(golden: pd.DataFrame, cells: pd.DataFrame, first: pd.Series, size: int, seed: str) -> pd.DataFrame:
    """The cells of so many items, from every stratum in proportion. Those in `first` lead; few-shot ones come last."""
    items = shuffled(golden[golden.index.isin(cells["item"]) & (golden["stratum_size"] != 0)], seed)
    items = items.assign(later=~items.index.isin(first), example=items["part"] == "fewshot")
    alike = items.groupby(["later", "example", "draw", "stratum"])["part"]
    items = items.assign(turn=alike.cumcount() / alike.transform("size"))
    return cells[cells["item"].isin(items.sort_values(["later", "example", "turn"]).index[:size])]


def shown_to_raters(study: Study, items: Sequence[str] | pd.Index, run: str) -> pd.DataFrame:
    """All that a rater sees of these items: the shown columns, and the run's text if it gave one."""
    shown = study.items.loc[items, list(study.settings.shown)]
    if not study.gives_text(run):
        return shown
    return pd.concat([shown, study.outputs(run).reindex(items).rename("answer")], axis=1)
