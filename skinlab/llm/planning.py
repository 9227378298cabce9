"""From a study and a user's options to a brief, the items to ask about, and a job."""

from collections.abc import Mapping
from typing import Any

import msgspec
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.llm.batch import SENDING
from skinlab.llm.job import Job, plan, require_fitting_name
from skinlab.llm.makers import GEMINI, ignores_temperature, maker_of
from skinlab.llm.prompt import Brief
from skinlab.llm.questions import Question, questions, wanted_cells
from skinlab.llm.settings import Role, model_settings
from skinlab.study.answer_key import standing
from skinlab.study.folder import Study
from skinlab.study.ratings import Source
from skinlab.text import command

LABELLED = "labelled"  # the part that a judge takes in a study with no split


def briefed(
    study: Study,
    role: Role,
    changes: Mapping[str, Any] | None = None,
    *,
    run: str | None = None,
    by_function: bool = False,
    like: Source | None = None,
) -> Brief:
    """A role's brief, with these changes to its settings, or to those that the source `like` was asked with."""
    changes = changes or {}
    settings = model_settings(study, role, changes, like)
    if len(study.items) == 0:
        raise SkinlabError("The study has no items. Add them with `skinlab import --as items`.")
    if by_function and not (changes.get("model") or like) and settings.model.startswith(GEMINI.name):
        raise SkinlabError(
            'Name the model behind your provider, as in model="my-model". The name is stored with its answers.'
        )
    if role == "scorer" and study.gives_text(study.run()):
        raise SkinlabError(
            "This study's runs are text, and its rubric grades that text. Import a run, and use `skinlab judge`."
        )
    run = study.run(run) if role == "judge" else ""
    brief = Brief(study, role, settings, run=run, has_maker=not by_function)
    if settings.temperature is None or by_function or not ignores_temperature(settings.model):
        return brief
    # A source that was stored with the temperature in its fingerprint keeps it, and so do its repeats.
    if brief.fingerprint not in _known_fingerprints(study):
        brief = Brief(study, role, msgspec.structs.replace(settings, temperature=None), run=run, has_maker=True)
    brief.notes.append(f"{settings.model} ignores temperature, so setting it changes nothing.")
    return brief


def _known_fingerprints(study: Study) -> set[str]:
    in_batches = {entry["asked"]["fingerprint"] for entry in study.events(SENDING)}
    return in_batches | {source.fingerprint for source in study.sources.values()}


def planned(
    study: Study,
    role: Role,
    name: str,
    changes: Mapping[str, Any],
    *,
    run: str | None = None,
    part: str | None = None,
    by_function: bool = False,
    as_made: bool = False,
    batch: bool = False,
) -> Job:
    """The job that brings the source `name` up to date on a part."""
    like = study.source(name) if as_made else None
    brief = briefed(study, role, changes, run=run, by_function=by_function, like=like)
    source = Source(
        name=name,
        kind="judge" if role == "judge" else "system",
        run=brief.run,
        fingerprint=brief.fingerprint,
        model=brief.settings.model,
        examples=tuple(brief.examples),
        details=brief.settings.details | {"parts": brief.parts},
    )
    require_fitting_name(study, source, brief, as_made=as_made)
    if batch and (by_function or maker_of(source.model)[0] is not GEMINI):
        raise SkinlabError(f"Only Gemini takes a batch, and {source.model} is not asked through it. Leave out --batch.")
    items, part = chosen_items(study, brief.run, part if role == "judge" else "all")
    job = plan(study, source, brief, items, part)
    if job.items.empty:
        raise SkinlabError(
            f'The run "{brief.run}" has no current answer on these items. Score them again, or name a --run.'
        )
    return job


def chosen_items(study: Study, run: str, part: str | None) -> tuple[pd.Index, str]:
    """The default is dev; without a split it is the items that people rated, never a whole catalogue unasked."""
    if part not in (None, "dev", "test", "all"):
        raise SkinlabError(f'There is no part "{part}". Give dev, test or all.')
    if part is None:
        part = LABELLED if (study.parts == "").all() else "dev"
    items = study.items.index
    if part == LABELLED:
        items = items[items.isin(standing(study, "human", run)["item"])]
    elif part != "all":
        items = items[study.parts == part]
    if items.empty:
        splitting = command("split", study.argument)
        raise SkinlabError(f"The study has no {part} set. Make one with `{splitting}`, or give --part all.")
    return items, part


def questions_about(study: Study, brief: Brief, item: str) -> list[Question]:
    """What is asked about one item: as given, then with each pair swapped."""
    if item not in study.items.index:
        raise SkinlabError(f'The study has no item "{item}". The ids are in items.csv.')
    if wanted_cells(study, pd.Index([item]), brief.run).empty:
        raise SkinlabError(f'The run "{brief.run}" has no current answer for {item}.')
    return questions(study, [item], brief.run, both_orders=brief.asks_both_orders)
