"""What a model is shown of one item, and how that is marked off as data."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from skinlab.study.folder import Study
from skinlab.study.rubric import digest

OUTPUT = "answer to grade"


@dataclass(frozen=True)
class Question:
    """One item's shown columns, with a run's text among them or a run's values to review."""

    item: str
    fields: dict[str, str]
    reviewed: dict[str, str] = field(default_factory=dict)  # dimension -> value


def questions(study: Study, items: Iterable[str], run: str = "") -> list[Question]:
    """These items as a model sees them. Neither the run's name nor its reasons are part of that."""
    ids = pd.Index(list(items), dtype="str")
    shown = study.items.loc[ids, list(study.settings.shown)]
    reviewed: dict[str, dict[str, str]] = {item: {} for item in ids}
    if not study.outputs(run).empty:
        shown = shown.assign(**{OUTPUT: study.outputs(run).reindex(ids, fill_value="")})
    elif run:
        cells = wanted_cells(study, ids, run)
        for item, dimension, value in zip(*(cells[column].tolist() for column in cells), strict=True):
            reviewed[item][dimension] = value
    names, rows = list(shown.columns), shown.to_numpy().tolist()
    return [
        Question(item, dict(zip(names, row, strict=True)), values)
        for (item, values), row in zip(reviewed.items(), rows, strict=True)
    ]


def wanted_cells(study: Study, items: pd.Index, run: str = "") -> pd.DataFrame:
    """The item, dimension and reviewed value of each rating to give. Where a run gave nothing, there is none."""
    if run and study.outputs(run).empty:
        rows = study.ratings(run)
        rows = rows[~rows["stale"] & (rows["status"] == "ok") & rows["item"].isin(items)].sort_values("cell")
        return rows[["item", "dimension"]].assign(reviewed=rows["value"])
    if run:
        items = items[study.outputs(run).reindex(items, fill_value="") != ""]
    cells = pd.MultiIndex.from_product([items, list(study.dimensions)], names=["item", "dimension"])
    return cells.to_frame(index=False).assign(reviewed="")


def marked(fields: dict[str, str]) -> str:
    """Text exactly as it is, between tags that it cannot close: their name is a hash of that text."""
    tag = f"data-{digest(*fields.values())[1:9]}"
    return "\n".join(f'<{tag} field="{name}">\n{text}\n</{tag}>' for name, text in fields.items())


def plain(text: str) -> str:
    """What two copies of a text share, whatever their letter case, spacing and quotation marks."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"').split())
