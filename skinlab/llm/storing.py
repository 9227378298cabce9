"""Save what a job brought: its ratings, and what its calls took."""

from collections.abc import Mapping, Sequence

import msgspec
import pandas as pd

from skinlab.llm.job import Job, differences
from skinlab.llm.replies import Answer, Reply
from skinlab.study.fitted import is_fitted, refresh
from skinlab.study.folder import CALLS, Study
from skinlab.study.holdout import record_looks
from skinlab.study.ratings import KEY
from skinlab.study.store import file_stem

_SUMMED = ("latency_ms", "input_tokens", "output_tokens", "cost")


def store(
    study: Study,
    job: Job,
    ratings: Mapping[str, list[Answer]],
    replies: Mapping[str, list[Reply]],
    model_version: str,
) -> list[str]:
    """Save the ratings that were owed, as of the moment they were asked for, and say what kind of source this is."""
    if not ratings:
        return []
    source = msgspec.structs.replace(job.source, model_version=model_version)
    rows = pd.DataFrame([row for rows in ratings.values() for row in rows], columns=Answer._fields, dtype="str")
    versions = {name: str(dimension.version) for name, dimension in job.brief.dimensions.items()}
    rows = job.owed.merge(rows, on=KEY)
    rows = rows.assign(seen=job.seen.reindex(rows["item"]).array, version=rows["dimension"].map(versions))
    calls = pd.DataFrame([_totals(item, its_replies) for item, its_replies in replies.items()], columns=CALLS)
    calls["cost"] = calls["cost"].astype(float).round(10)
    calls_file = f"calls/{file_stem(source.name)}.csv"
    with study.writing():
        notes = [] if source.name in study.sources else _standing(study, job, source.identity)
        record_looks(study)
        study.add_ratings(source, rows, replace=True)
        calls = pd.concat([study.table(calls_file, CALLS), calls])
        study.save(calls_file, calls.drop_duplicates("item", keep="last"))
        refresh(study)
        if source.name in record_looks(study):
            notes.append(
                "This use of the test set is logged. Each further judge that is measured there faces a stricter bound."
            )
    return notes


def _totals(item: str, replies: Sequence[Reply]) -> tuple[object, ...]:
    """An item's row of calls. A total is unknown if any of its parts is."""
    figures = ([getattr(reply, name) for reply in replies] for name in _SUMMED)
    return item, *(None if None in parts else sum(parts) for parts in figures), replies[-1].model


def _standing(study: Study, job: Job, identity: str) -> list[str]:
    """Whether a new source repeats an earlier one, or is a new measurement."""
    others = [study.sources[name] for name in study.names(job.source.kind)]
    earlier = [other for other in others if other.fingerprint and not is_fitted(study, other.name)]
    if not earlier:
        return []
    if repeated := [other for other in earlier if other.identity == identity]:
        return [
            f'It is an independent repeat of "{repeated[0].name}", with the same prompt, settings and model version.'
        ]
    if same_prompt := [other for other in earlier if other.fingerprint == job.source.fingerprint]:
        note = f'This is a new version. It differs from "{same_prompt[-1].name}" in: model version.'
    else:
        note = f'This is a new version. It differs from "{earlier[-1].name}" in: {differences(job.brief, earlier[-1])}.'
    if job.source.kind == "judge":
        note += " No permission carries over."
    return [note]
