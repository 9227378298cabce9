"""A run against the anchors: the answers that experts have fixed."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.study.answer_key import (
    Outcome,
    Why,
    outcomes_of_items,
)
from skinlab.study.folder import Study
from skinlab.study.memory import remembered
from skinlab.study.spelling import among
from skinlab.text import counted
from skinlab.workflow.shipping.cases import CELL, ever_rated, required_run


class AnchorState(StrEnum):
    """What a run made of an anchor."""

    HELD = "held"
    MOVED = "moved"
    MISSING = "missing"
    STALE = "stale"


@dataclass(frozen=True)
class Anchors:
    """Every anchored cell: item, dimension, anchor, given, costly and state."""

    run: str
    cells: pd.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        """The cells in each state."""
        return {state.value: int((self.cells["state"] == state).sum()) for state in AnchorState}

    @property
    def summary(self) -> str:
        """The counts, as the gate's check on anchors stores them."""
        if self.cells.empty:
            return "The study has no anchors: answers that experts have pinned, and that no run may move."
        held, moved, missing, stale = self.counts.values()
        total = counted(len(self.cells), "anchor")
        summary = f"{held:,} of {total} held: {moved:,} moved, {missing:,} missing, {stale:,} stale."
        if stale:
            summary += " Confirm the stale ones, and import them with --replace."
        return summary


@remembered
def check_anchors(study: Study, run: str | None = None) -> Anchors:
    """Hold a run against the anchors. One is stale when its item or rubric changed, or the run's answer is stale."""
    run = required_run(study, run)
    text = study.gives_text(run)
    anchored = ever_rated(study, "anchor", text=text)[CELL]
    results = outcomes_of_items(study, run, among(study.items.index, anchored["item"]))
    cells = anchored.merge(results, how="left", on=CELL)

    stands = cells["basis"].isin(["anchor", "adjudication"])
    # A text cannot be compared with the anchored one, so a new text holds its anchor by passing.
    has_moved = (cells["outcome"] == Outcome.FAIL) & (stands != text)
    is_known = cells["outcome"].isin([Outcome.PASS, Outcome.FAIL]) & (stands | text)
    is_missing = cells["why"].isin([Why.MISSING, Why.ERROR])
    state = np.select(
        [has_moved, is_known, is_missing], [AnchorState.MOVED, AnchorState.HELD, AnchorState.MISSING], AnchorState.STALE
    )
    cells = cells[CELL].assign(
        anchor=cells["truth"].where(stands, ""),
        given=cells["given"].fillna(""),
        costly=has_moved & cells["costly"].eq(True),
        state=pd.array(state, dtype="str"),
    )
    return Anchors(run, cells)
