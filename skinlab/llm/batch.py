"""Gemini's Batch API: submit, leave, collect. The study's log knows each batch before the server does."""

import json
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from skinlab.errors import SkinlabError
from skinlab.llm.faults import Fault, Refused, Rejected, Stop, Throttled, TryAgain
from skinlab.llm.job import Job
from skinlab.llm.prompt import Prompt
from skinlab.llm.replies import Reply
from skinlab.study.folder import Study
from skinlab.text import counted

if TYPE_CHECKING:
    from skinlab.llm.gemini import Gemini

SENDING = "batch_sending"
SENT = "batch_sent"
ENDED = "batch_ended"
# A request may hold 20 MB, but the smallest paid plan queues 3 million tokens, which is about 10 MB.
MOST_BYTES = 8_000_000
_BYTES_AROUND_A_PROMPT = 500
_SCHEMA_GROWTH = 1.5  # the older form names each key once more


def open_batches(study: Study, source: str) -> list[dict[str, Any]]:
    """A source's batches that have not been collected: label, job ("" if no receipt came), items, and `asked`."""
    jobs = {entry["label"]: entry["job"] for entry in study.events(SENT)}
    ended = {entry["label"] for entry in study.events(ENDED)}
    return [
        entry | {"job": jobs.get(entry["label"], "")}
        for entry in study.events(SENDING)
        if entry["source"] == source and entry["label"] not in ended
    ]


def submit(study: Study, gemini: "Gemini", job: Job) -> None:
    """Start as many batches as the job's prompts need, until the server refuses one."""
    if gemini.client.vertexai:
        raise SkinlabError("Batches need the Gemini API and its key. On Vertex AI, leave out --batch.")
    for prompts in _portions(job.prompts):
        label = f"skinlab-{uuid.uuid4().hex}"
        items = len({job.questions[key].item for key in prompts})
        study.record(SENDING, source=job.source.name, label=label, items=items, asked=_asked(job))
        try:
            study.record(SENT, label=label, job=gemini.submit(label, prompts))
        except Fault as fault:
            if isinstance(fault, TryAgain) and not isinstance(fault, Throttled):
                raise Stop(
                    "The server did not confirm the batch. Run the same command again: it looks for the batch before "
                    f"it submits another. ({fault})"
                ) from None
            study.record(ENDED, label=label, why=str(fault))
            raise _not_submitted(fault, items) from None


def _not_submitted(fault: Fault, items: int) -> Stop:
    refusal = f"The server refused a batch of {counted(items, 'item')}."
    if isinstance(fault, Refused | Rejected):
        return Refused(f"{refusal} The free tier takes no batches: if you are on it, leave out --batch. {fault}")
    return Stop(
        f"{refusal} Your plan limits how many tokens may wait in batches: run this again when earlier batches have "
        f"ended. {fault}"
    )


def collect(study: Study, gemini: "Gemini", job: Job, arrived: Callable[[str, Reply], None]) -> list[str]:
    """Hand over the replies of each batch that has ended, and say what became of the others."""
    notes = []
    for batch in open_batches(study, job.source.name):
        _require_same(job, batch["asked"])
        name = batch["job"] or gemini.find(batch["label"])
        if not name:
            study.record(ENDED, label=batch["label"], why="never arrived")
            notes.append("A batch never reached the server.")
            continue
        if not batch["job"]:
            study.record(SENT, label=batch["label"], job=name)
        state = gemini.collect(name)
        if state is None:
            raise SkinlabError(f"The server has no job {name}. Use the key that submitted it, or a new --name.")
        if state.has_ended:
            for key, reply in state.replies:
                arrived(key, reply)
            study.record(ENDED, label=batch["label"], why=state.name)
        if not state.has_succeeded:
            notes.append(f"The job {name} is in the state {state.name}. {state.problem}".strip())
        if lost := sum(not key for key, _ in state.replies):
            notes.append(
                f"The job {name} sent {counted(lost, 'reply')} with no item's id, so they cannot be stored. They "
                "count in the cost, and asking again will cost again."
            )
    return notes


def _asked(job: Job) -> dict[str, str]:
    return {"fingerprint": job.source.fingerprint, "run": job.source.run, "part": job.part}


def _require_same(job: Job, submitted: dict[str, str]) -> None:
    differing = [key for key, value in _asked(job).items() if submitted[key] != value]
    if not differing:
        return
    how = "the settings and rubric" if "fingerprint" in differing else f"--{differing[0]} {submitted[differing[0]]}"
    raise SkinlabError(
        f'"{job.source.name}" has a batch to collect first. Run it again as it was submitted, with {how}.'
    )


def _portions(prompts: dict[str, Prompt]) -> Iterator[dict[str, Prompt]]:
    portion: dict[str, Prompt] = {}
    total = 0.0
    for key, prompt in prompts.items():
        size = len(json.dumps([prompt.system, prompt.text])) + _BYTES_AROUND_A_PROMPT
        schema_size = len(json.dumps(prompt.schema)) * _SCHEMA_GROWTH
        if portion and total + size + schema_size > MOST_BYTES:
            yield portion
            portion = {}
            total = 0
        portion[key] = prompt
        total += size + schema_size
    if portion:
        yield portion
