"""The text that raters are meant to see, and that some items lack."""

from dataclasses import dataclass

import pandas as pd

from skinlab.study.folder import Study
from skinlab.study.spelling import among


@dataclass(frozen=True)
class Missing:
    """What some items lack of what raters are shown."""

    by_column: dict[str, list[str]]  # the items on which a shown column is blank, for each that has any
    blank: list[str]  # the items that show nothing at all
    has_imported_verdicts: bool  # on these items; they go stale when the text is added, and must be imported again


def imported_judges(study: Study) -> list[str]:
    """The judges whose verdicts came from a file."""
    return [name for name in study.names("judge") if not study.sources[name].fingerprint]


def missing_text(study: Study, items: pd.Index, run: str) -> Missing:
    """What these items lack, when they are shown with this run's text, if it has any."""
    is_blank = study.items.loc[items, list(study.settings.shown)] == ""
    has_answer = study.outputs(run).reindex(items, fill_value="").fillna("") != ""
    has_pair = any(dimension.pair for dimension in study.dimensions.values())
    shows_text = bool(study.settings.shown) or study.gives_text(run)
    blank = items[is_blank.all(axis=1) & ~has_answer] if shows_text and not has_pair else items[:0]
    lacking = items[is_blank.any(axis=1)]
    imported = imported_judges(study) if len(lacking) else []
    return Missing(
        by_column={column: items[cells].tolist() for column, cells in is_blank.items() if cells.any()},
        blank=blank.tolist(),
        has_imported_verdicts=any(among(lacking, study.ratings(name)["item"]).any() for name in imported),
    )
