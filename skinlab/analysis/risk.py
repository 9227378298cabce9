"""How doubtful a judge's answers are on each item: the expected cost of its mistakes, learnt on the dev set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skinlab.analysis.examples import (
    CELLS_FOR_A_CURVE,
    MOST_CELLS,
    CannotFit,
    Examples,
    examples_of,
    hear_members,
    is_labelled,
)
from skinlab.analysis.pairing import ACCEPT, Pairs, are_reviews
from skinlab.analysis.routing import CURVE, Routing, with_cells
from skinlab.errors import SkinlabError
from skinlab.stats import GAP
from skinlab.stats.counts import Array
from skinlab.stats.fitting import Model, fit_model, keeping
from skinlab.study import fitted
from skinlab.study.folder import Study
from skinlab.study.holdout import held_out_items, moved_items, with_families
from skinlab.study.members import Heard, as_member, fit_scales, hear
from skinlab.study.memory import remembered
from skinlab.study.settings import digest
from skinlab.text import command


@dataclass(frozen=True, eq=False)
class Risks:
    """A judge's risks on the current run, with arrays that follow the study's items."""

    run: str
    reviewed: Array | None  # for reviews, the code under review on each cell
    items: pd.Index
    values: Array  # infinite where the judge, or a member, gave no answer
    upheld: Array  # item x dimension: the value that would stand, be it a rating, a value accepted or a correction
    seen: Array  # what raters see of each item in this run
    is_open: Array  # people have not labelled it
    is_outside_test: Array
    fingerprint: str  # of the numbers that the risks come from
    curve: pd.DataFrame

    @property
    def reviews(self) -> bool:
        """Whether the answers are verdicts on the run's values."""
        return self.reviewed is not None

    def on_test(self, pairs: Pairs) -> Routing:
        """Those of some held-out cells that are about this run, with their risks. The other items set the cut-offs."""

        def of_this_run(cells: pd.DataFrame) -> pd.DataFrame:
            cell = cells["cell"].to_numpy()
            is_about = cells["seen"].to_numpy() == self.seen[cell // self.upheld.shape[1]]
            if self.reviewed is not None:
                is_about &= cells["reviewed_code"].to_numpy() == self.reviewed[cell]
            return cells[is_about | (cells["seen"] == "")]

        risks = pd.Series(self.values, index=self.items)
        return Routing.of(with_cells(pairs, of_this_run), risks, self.values[self.is_outside_test])

    def sending(self, study: Study, values: Mapping[str, Sequence[str]]) -> "Risks":
        """The same, with every item sent to people on which the judge upholds one of these values of a dimension."""
        risks = self.values.copy()
        for on, (name, dimension) in enumerate(study.dimensions.items()):
            risks[np.isin(self.upheld[:, on], [dimension.values.index(value) for value in values.get(name, ())])] = (
                np.inf
            )
        return replace(self, values=risks)


@remembered
def risks_of(study: Study, judge: str, *, plain: bool = False) -> Risks:
    """A fitted judge's risks from its stored numbers; another's from a fit of it alone.

    `plain` counts all misses alike.
    """
    reviews = are_reviews(study.ratings(judge))
    if fitted.is_fitted(study, judge):
        recipe = fitted.recipe_of(study, judge)
        if why := fitted.why_outdated(study, recipe):
            raise SkinlabError(f'Since "{judge}" was fitted, {why}. Fit it again, under a new name.')
        heard = hear_members(study, recipe.read_as, reviews=reviews)
        model = Model.from_plain(recipe.model)
        itself = hear(study, [as_member(study, judge)], heard.run, heard.reviewed)
        try:
            examples = _unable_to_vouch(study, judge, heard)
        except CannotFit:  # a new run may have labels on the test set alone
            examples = None
    else:
        heard = hear_members(study, [as_member(study, judge)], reviews=reviews)
        itself = heard
        if (itself.answers.verdicts == GAP).all() and not np.isnan(itself.answers.raw).all():
            step = command("fit", study.argument, "--name", "fitted", "--judge", judge)
            raise SkinlabError(f'"{judge}" gives scores on a scale of its own. Find their cut first:\n{step}')
        examples = _unable_to_vouch(study, judge, heard).at_most(MOST_CELLS)
        model = replace(fit_model(examples.answers, examples.truth, examples.scales, examples.weights), kept=0)

    scales = fit_scales(study.dimensions, reviews=reviews)
    given = itself.answers.verdicts[..., 0]
    upheld = given
    if heard.reviewed is not None:
        upheld = np.where(given == ACCEPT, heard.reviewed.reshape(given.shape), itself.corrections[..., 0])
    return Risks(
        run=heard.run,
        reviewed=heard.reviewed,
        items=study.items.index,
        values=replace(model.predict(heard.answers, scales), codes=given).risks(scales, plain=plain),
        upheld=upheld,
        seen=study.seen(heard.run).to_numpy(),
        is_open=~is_labelled(study, heard) & _is_in_run(study, heard),
        is_outside_test=(study.parts != "test").to_numpy() & _is_in_run(study, heard),
        fingerprint=digest(json.dumps(model.to_plain(), sort_keys=True)),
        curve=_curve(examples, model.kept, plain),
    )


def _unable_to_vouch(study: Study, judge: str, heard: Heard) -> Examples:
    """The dev items, less any that were moved there and still count among this judge's test items."""
    vouching = with_families(study, held_out_items(study, judge).union(moved_items(study)))
    return examples_of(study, heard, without=vouching)


def _is_in_run(study: Study, heard: Heard) -> Array:
    """Nobody can rate an answer that the run did not give."""
    if study.gives_text(heard.run):
        return np.asarray(study.outputs(heard.run).reindex(study.items.index, fill_value="") != "")
    if heard.reviewed is not None:
        return np.asarray((heard.reviewed.reshape(len(study.items), -1) != GAP).any(axis=1))
    return np.ones(len(study.items), dtype=bool)


def _curve(examples: Examples | None, kept: int, plain: bool) -> pd.DataFrame:
    if examples is None:
        return pd.DataFrame(columns=CURVE, dtype=float)
    examples = examples.at_most(CELLS_FOR_A_CURVE)
    prediction = examples.crossed()
    if kept != GAP:
        prediction = keeping(prediction, examples.answers, kept)
    return examples.routing(prediction, plain=plain).curve()
