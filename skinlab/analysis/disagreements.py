"""The cases behind a confusion matrix, with every side's reasons, and where the disagreement gathers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

import numpy as np
import pandas as pd

from skinlab.analysis.leading import leading_judge
from skinlab.analysis.pairing import PEOPLE, UNIT, confusion, paired, paired_where_labelled, same_judge
from skinlab.analysis.permission import Figures, figures
from skinlab.errors import SkinlabError
from skinlab.result import ChartedResult, for_view
from skinlab.study.answer_key import implied, stacked
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.memory import remembered
from skinlab.study.ratings import labels
from skinlab.text import listed


class Harm(IntEnum):
    """How much a case matters, least first."""

    AGREE = 0
    DISAGREE = 1
    ON_SAFETY = 2
    COSTLY = 3


@dataclass(frozen=True)
class Disagreements(ChartedResult):
    """Two sides' answers on the same cells.

    `confusion` and `figures` count every cell. `cases` holds those that may be listed, agreements too, worst first:
    with a judge on either side, none is from the test set. `opinions` has a row for each case and rater, and `shown`
    what the raters saw of each case.
    """

    source: str
    reference: str
    part: str
    figures: Figures
    confusion: pd.DataFrame
    cases: pd.DataFrame
    opinions: pd.DataFrame
    shown: pd.DataFrame
    twins: list[str]  # other sources of the same judge, which fill its gaps
    source_kind: str
    unit: str = for_view()
    items: pd.DataFrame = for_view()

    def where(self, columns: Mapping[str, str] | None = None, *, mentioning: str = "") -> "Disagreements":
        """The same with fewer `cases`: those whose item has these values, and whose reasons hold these words.

        A value that no item has in full is looked for inside the column's text.
        """
        keep = np.ones(len(self.cases), dtype=bool)
        for column, wanted in (columns or {}).items():
            cells = self._column(column)
            exact = (cells == wanted).to_numpy()
            keep &= exact if exact.any() else _holds(cells, wanted)
        if mentioning.strip():
            reasons = self.opinions["reason"] + "\n" + self.opinions["evidence"] + "\n" + self.opinions["cause"]
            keep &= self.cases.index.isin(self.opinions["case"][_holds(reasons, mentioning)])
        return replace(self, cases=self.cases[keep])

    def slices(self, column: str) -> pd.DataFrame:
        """Where they gather, by a column of `cases` or of the items: slice, cells, disagreements, rate and share."""
        differs = self.cases["harm"] > Harm.AGREE
        table = differs.groupby(self._column(column).rename("slice")).agg(cells="size", disagreements="sum")
        table = table.assign(rate=table["disagreements"] / table["cells"], share=table["disagreements"] / differs.sum())
        return table.sort_values("disagreements", ascending=False, kind="stable").reset_index()

    def to_frame(self, cases: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each case and rater, with the item's columns. By default it has every one of `cases`."""
        cases = self.cases if cases is None else cases
        names = {"reviewed": "score_under_review", "truth": "reference_said", "given": "source_said"}
        rows = cases[["item", "dimension", "part", *names, "harm", "split"]].rename(columns=names)
        rows = rows.assign(harm=[Harm(harm).name.lower() for harm in rows["harm"]])
        rows = rows.join(self.shown.drop(columns=self.items.columns, errors="ignore"))
        rows = rows.join(self.opinions.set_index("case"))
        rows = rows.merge(self.items, how="left", left_on="item", right_index=True, suffixes=("", "_of_item"))
        return rows.reset_index(drop=True)

    def _column(self, name: str) -> pd.Series:
        if name in self.items:
            return self.cases["item"].map(self.items[name])
        if name in self.cases:
            return self.cases[name].astype("str")
        raise SkinlabError(f'There is no column "{name}". Give dimension, cause, item or one of {listed(self.items)}.')


def _holds(texts: pd.Series, words: str) -> np.ndarray:
    return np.asarray(texts.str.contains(words.strip(), case=False, regex=False))


def disagreements(
    study: Study,
    source: str | None = None,
    *,
    reference: str = PEOPLE,
    part: Literal["all", "dev", "test"] = "all",
    dimensions: Sequence[str] | None = None,
) -> Disagreements:
    """Line up two sides, count how their answers differ, and list the cases with everyone's reasons.

    Parameters
    ----------
    study
        A study with two sets of ratings on the same items.
    source
        A judge, a person or a run. By default, the study's judge.
    reference
        Another source to hold it against. By default, the people's joint answer.
    part
        The items to count.
    dimensions
        The dimensions to count. By default, all.

    Returns
    -------
    Disagreements
        Its `chart()` is the confusion matrix. A judge's verdicts on the test set are counted, and never listed.

    Examples
    --------
    >>> import skinlab as sl
    >>> found = sl.disagreements(sl.Study.open("skincare"))
    >>> serums = found.where({"category": "serum"})
    >>> 0 < len(serums.cases) < len(found.cases)
    True
    """
    if not (source := source or leading_judge(study)):
        raise SkinlabError("The study has no judge. Name the person or the run to compare.")
    if unknown := [name for name in dimensions or () if name not in study.dimensions]:
        raise SkinlabError(f"The study has no dimension {listed(unknown)}. It has {listed(study.dimensions)}.")
    chosen = [name for name in study.dimensions if not dimensions or name in dimensions]
    pairs = paired(study, source, part, reference=reference).only(*chosen)
    listable = cases(study, source, part, reference=reference)
    listable = listable[listable["dimension"].isin(chosen)]
    sources = same_judge(study, source) if reference == PEOPLE else [source]
    return Disagreements(
        source=source,
        reference=reference,
        part=part,
        figures=figures(pairs, study.settings.thresholds),
        confusion=confusion(pairs),
        cases=listable,
        opinions=opinions(study, listable, *sources, reference),
        shown=what_raters_saw(study, listable),
        twins=sources[1:],
        source_kind=study.sources[source].kind,
        unit=study.settings.unit,
        items=study.items,
    )


@remembered
def cases(study: Study, source: str, part: str = "all", *, reference: str = PEOPLE) -> pd.DataFrame:
    """Every compared cell that may be listed, worst first. With a judge on either side, none is from the test set.

    `truth` and `given` are the reference's and the source's answers; `reviewed` is the score under review.
    `harm` is a `Harm`. `split` counts the people who differ from their commonest answer, and `cause` is the
    one that they gave.
    """
    if reference == PEOPLE:
        pairs = paired_where_labelled(study, source, part)
    else:
        pairs = paired(study, source, part, reference=reference)
    cells = pairs.compared
    if {source, reference} & set(study.names("judge")):
        cells = cells[~cells["item"].isin(sealed_items(study))]
    on, differ = cells["on"].to_numpy(), (cells["truth"] != cells["given"]).to_numpy()
    safety = np.array([dimension.safety for dimension in study.dimensions.values()])[on]
    people = _about(stacked(study, "human"), cells)
    votes = people.assign(vote=implied(people)).groupby(["case", "vote"]).size().groupby("case")
    rows = cells[["item", "dimension", *UNIT]].assign(
        part=study.parts.reindex(cells["item"]).array,
        reviewed=labels(cells["reviewed_code"].to_numpy(), on, study.dimensions),
        **{side: labels(cells[side].to_numpy(), on, pairs.scales) for side in ("truth", "given")},
        **{side: labels(cells[side].to_numpy(), on, study.dimensions) for side in ("truth_value", "given_value")},
        harm=np.select([~differ, cells["costly"], safety], [Harm.AGREE, Harm.COSTLY, Harm.ON_SAFETY], Harm.DISAGREE),
        distance=np.where(
            _ordered(study)[on] & (cells[["truth_value", "given_value"]] >= 0).all(axis=1),
            (cells["truth_value"] - cells["given_value"]).abs(),
            differ,
        ),
        split=(votes.sum() - votes.max()).reindex(cells.index, fill_value=0),
        cause=people[people["cause"] != ""].groupby("case")["cause"].last().reindex(cells.index, fill_value=""),
    )
    return rows.sort_values(["harm", "distance", "split"], ascending=[False, False, True], kind="stable").rename_axis(
        "case"
    )


def _ordered(study: Study) -> np.ndarray:
    return np.array([dimension.ordered for dimension in study.dimensions.values()])


def _about(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Each rater's latest rows on these cases, with the case's label in `case`."""
    rows = rows[~rows["stale"] & rows["cell"].isin(cells["cell"])]
    asked = cells[UNIT].rename(columns={"reviewed_code": "asked"}).assign(case=cells.index)
    rows = rows.merge(asked, on=["cell", "seen"])
    rows = rows[(rows["reviewed_code"] == rows["asked"]) | (rows["reviewed_code"] < 0) | (rows["asked"] < 0)]
    return rows.drop_duplicates(["case", "rater"], keep="last")


def opinions(study: Study, cases: pd.DataFrame, *sources: str) -> pd.DataFrame:
    """What these sources, the people, anchors and adjudication said on some rows of `cases`.

    One row for each case and rater: case, rater, kind, verdict, value, reason, evidence, cause, status. The current
    run's own reason is there where its score is the one under review.
    """
    frames = [_about(stacked(study, kind), cases).assign(kind=kind) for kind in ("adjudication", "anchor", "human")]
    for name in dict.fromkeys([*sources, study.run()]):
        if name in study.names("judge", "system"):
            kind = study.sources[name].kind
            rows = _about(study.ratings(name).assign(rater=name, kind=kind), cases)
            shown = (rows["code"] == rows["asked"]) | (name in sources)
            frames.append(rows[shown & ~(rows["item"].isin(sealed_items(study)) & (kind == "judge"))])
    columns = ["case", "rater", "kind", "verdict", "value", "reason", "evidence", "cause", "status"]
    return pd.concat(frames, ignore_index=True)[columns]


def rated_texts(study: Study, cells: pd.DataFrame) -> pd.Series:
    """The system's text that was rated in each cell, or "". One judge's cells may come from several runs."""
    texts = pd.Series("", index=cells.index, dtype="str")
    for run in filter(study.gives_text, study.names("system")):
        is_of_run = cells["item"].map(study.seen(run)) == cells["seen"]
        texts = texts.mask(is_of_run, cells["item"].map(study.outputs(run)))
    return texts.fillna("")


def what_raters_saw(study: Study, cases: pd.DataFrame) -> pd.DataFrame:
    """For each case, the item's columns that raters are shown, and the system's text as `output` if it gave one."""
    shown = study.items[list(study.settings.shown)].reindex(cases["item"]).set_axis(cases.index)
    texts = rated_texts(study, cases)
    return pd.concat([shown, texts.rename("output")], axis=1) if (texts != "").any() else shown
