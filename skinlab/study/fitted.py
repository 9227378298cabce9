"""A fitted judge as a study stores it: plain numbers in its source, and answers that follow its members'."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.stats.counts import GAP, Array
from skinlab.stats.fitting import Model
from skinlab.study.folder import Study
from skinlab.study.members import Heard, Member, fit_scales, hear, sources_of
from skinlab.study.ratings import VERDICTS, Source, labels
from skinlab.study.settings import Section, checked, digest
from skinlab.study.spelling import among

FIT = "fit"  # the key in a source's details
REJECT = VERDICTS.index("reject")


class Recipe(Section, frozen=True, kw_only=True):
    """All that it takes to answer as a fitted judge."""

    members: tuple[str, ...]
    identities: tuple[str, ...]
    fitted_on: tuple[str, ...]  # its stored answers on these items are cross-validated
    reviews: bool
    rubric: str  # a hash of the scales that it was fitted on
    read_as: tuple[Member, ...]
    model: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        """It covers the members' own, and every fitted number."""
        readings = [(member.identity, member.repeats, member.both_orders) for member in self.read_as]
        return digest(FIT, self.rubric, json.dumps([readings, self.model], sort_keys=True))


def rubric_hash(study: Study) -> str:
    """What a fit's numbers depend on in study.toml."""
    scales = [(name, d.values, d.ordered, d.off_code, d.version) for name, d in study.dimensions.items()]
    return digest(json.dumps(scales))


def is_fitted(study: Study, judge: str) -> bool:
    """Whether a judge was made by a fit."""
    return FIT in study.sources[judge].details


def recipe_of(study: Study, judge: str) -> Recipe:
    """A fitted judge's stored numbers."""
    source = study.source(judge, "judge")
    recipe = checked(source.details[FIT], Recipe, f'The fit of "{judge}"')
    if recipe.fingerprint != source.fingerprint:
        raise SkinlabError(f'The numbers of "{judge}" were edited since it was fitted. Fit it again under a new name.')
    return recipe


def why_outdated(study: Study, recipe: Recipe) -> str:
    """Why a fit can answer nothing new; "" if it can."""
    if recipe.rubric != rubric_hash(study):
        return "the rubric has changed"
    for member in recipe.read_as:
        if not sources_of(study, member.identity):
            return f'"{member.name}" has changed'
    return ""


def is_needed(model: Model, heard: Heard) -> Array:
    """Dimension x member: whether the fit's answer waits for that member's."""
    members = np.arange(heard.is_asked.shape[-1])
    if model.kept != GAP:
        return np.tile(members == model.kept, (len(model.say), 1))
    return np.asarray(model.say @ (heard.answers.member[:, None] == members) > 0)


def store(study: Study, name: str, recipe: Recipe, heard: Heard, crossed: Array) -> None:
    """Add a fitted judge. `crossed` has its cross-validated codes on the items that it was fitted on."""
    members = [study.sources[member] for member in recipe.members]
    source = Source(
        name=name,
        kind="judge",
        run=heard.run if recipe.reviews or study.gives_text(heard.run) else "",
        fingerprint=recipe.fingerprint,
        examples=tuple(sorted({item for member in members for item in member.examples})),
        details={FIT: msgspec.to_builtins(recipe)},
    )
    with study.writing():
        study.add_ratings(source, _answers(study, recipe, heard, crossed))
        if source.run:
            _follow(study, name)


def refresh(study: Study) -> list[str]:
    """Let each fitted judge answer wherever its members now have, and name the sources that changed."""
    firsts: dict[str, str] = {}
    for name in study.names("judge"):
        if is_fitted(study, name):
            firsts.setdefault(study.sources[name].identity, name)
    if not firsts:
        return []
    with study.writing():
        return [changed for name in firsts.values() for changed in _follow(study, name)]


def _follow(study: Study, name: str) -> list[str]:
    recipe = recipe_of(study, name)
    if why_outdated(study, recipe):
        return []
    changed = []
    for run, rows in _answers_by_run(study, recipe):
        source = _source_for(study, study.sources[name], run)
        if source.name in study.sources:
            rows = _without_crossed(rows, study.ratings(source.name), recipe)
        if len(rows):
            added = study.add_ratings(source, rows, replace=True)
            if added.new or added.replaced:
                changed.append(source.name)
    return changed


def _answers_by_run(study: Study, recipe: Recipe) -> Iterator[tuple[str, pd.DataFrame]]:
    """The fit's rows on each run of text that a member has rated, and under "" on everything else."""
    sources = [name for member in recipe.read_as for name in sources_of(study, member.identity)]
    if recipe.reviews:
        cells = len(study.items) * len(study.dimensions)
        values = np.unique(np.concatenate([study.ratings(name)["reviewed_code"].unique() for name in sources]))
        each = (hear(study, recipe.read_as, "", np.full(cells, value)) for value in values[values != GAP])
        if layers := [_answers(study, recipe, heard) for heard in each]:
            yield "", pd.concat(layers, ignore_index=True)
        return
    runs = (study.sources[name].run for name in sources)
    for run in dict.fromkeys(run if study.gives_text(run) else "" for run in runs):
        yield run, _answers(study, recipe, hear(study, recipe.read_as, run, None))


def _source_for(study: Study, first: Source, run: str) -> Source:
    """Each run of text has a source of its own."""
    for name in sources_of(study, first.identity):
        made_on = study.sources[name].run
        if run == (made_on if study.gives_text(made_on) else ""):
            return study.sources[name]
    name = f"{first.name}-on-{run or 'items'}"
    return msgspec.structs.replace(first, name=name, run=run, quarter="", round=0, created="")


def _without_crossed(rows: pd.DataFrame, stored: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """The cross-validated answers stay, since a fit would flatter itself on the items that it has seen."""
    fitted_on = pd.Index(recipe.fitted_on, dtype="str")
    crossed = stored[among(stored["item"], fitted_on) & ~stored["stale"] & (stored["status"] == "ok")]
    return rows.merge(crossed[["item", "dimension", "reviewed"]], how="left_anti")


def _answers(study: Study, recipe: Recipe, heard: Heard, crossed: Array | None = None) -> pd.DataFrame:
    """A row for each cell on which every member that has a say was asked."""
    model = Model.from_plain(recipe.model)
    codes = model.predict(heard.answers, fit_scales(study.dimensions, reviews=recipe.reviews)).codes.copy()
    if crossed is not None:
        seen = study.items.index.get_indexer(pd.Index(recipe.fitted_on))
        codes[seen] = crossed
    needed = is_needed(model, heard)
    item, on = np.nonzero((heard.is_asked | ~needed).all(axis=-1) & needed.any(axis=-1))
    given = codes[item, on]
    rows = pd.DataFrame(
        {
            "item": study.items.index.take(item),
            "dimension": pd.array(list(study.dimensions), dtype="str").take(on),
            "reviewed": "",
            "status": pd.array(["ok", "error"], dtype="str").take((given == GAP).astype(int)),
            "reason": pd.array(["", "Too few of its members answered."], dtype="str").take((given == GAP).astype(int)),
        }
    )
    if heard.reviewed is None:
        return rows.assign(value=labels(given, on, study.dimensions))
    corrections = np.where(heard.answers.verdicts == REJECT, heard.corrections, GAP)[item, on]
    return rows.assign(
        reviewed=labels(heard.reviewed.reshape(codes.shape)[item, on], on, study.dimensions),
        verdict=pd.array([*VERDICTS, ""], dtype="str").take(given),
        value=labels(
            np.where(given == REJECT, _commonest(np.where(needed[on], corrections, GAP)), GAP), on, study.dimensions
        ),
    )


def _commonest(codes: Array) -> Array:
    """Each row's commonest code that is no gap, or a gap if it has none."""
    votes = ((codes[:, :, None] == codes[:, None, :]) & (codes != GAP)[:, :, None]).sum(axis=-1)
    return np.asarray(codes[np.arange(len(codes)), votes.argmax(axis=1)])
