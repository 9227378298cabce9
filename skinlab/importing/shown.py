"""Which of a table's other columns raters may see."""

import re

import pandas as pd

from skinlab.importing import headings
from skinlab.importing.columns import Column, Holds
from skinlab.importing.layout import BOOKKEEPING, TEXT
from skinlab.importing.reading import Reading
from skinlab.study.spelling import label_key, name_key


def shown_columns(reading: Reading, fields: pd.DataFrame) -> list[str]:
    """Raters must not see what another said, what may be the right answer, or which system answered."""
    export = reading.long.export
    hidden = export.hidden if export else reading.long.beside_ratings
    starts = [name_key(name) for name in (*reading.people[:200], *reading.judges, "model", "system") if name]
    is_anothers = re.compile(f"({'|'.join(map(re.escape, starts))})([_.].*)?")
    labels = {label_key(value) for scale in reading.scales.values() for value in scale.values}

    def is_hidden(name: str) -> bool:
        column, key = Column(name, fields[name]), name_key(name)
        is_text = column.holds is Holds.TEXT
        if name in hidden:
            return True
        if is_anothers.fullmatch(key):
            return not (is_text and re.fullmatch(rf"(model|system)_({'|'.join(TEXT)}|prompt)", key))
        if BOOKKEEPING.fullmatch(key):
            was_read = export is not None and name in export.presented and is_text
            return not was_read or name == "group" or headings.may_be_id(name) or headings.may_be_answer_key(name)
        hints = (headings.may_be_value, headings.may_be_derived, headings.may_be_answer_key, headings.may_be_rater)
        has_the_labels = bool(column.counts) and column.counts.keys() <= labels
        return not is_text and (has_the_labels or column.holds is Holds.OBJECTS or any(hint(name) for hint in hints))

    return [name for name in fields if not is_hidden(name)]
