"""Gemini's Batch API: submit, leave, collect. The study's log knows each job before the server does."""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from skinlab.errors import SkinlabError
from skinlab.llm.faults import Fault, Stop, TryAgain
from skinlab.llm.prompt import Prompt
from skinlab.llm.replies import Reply
from skinlab.study.folder import Study

if TYPE_CHECKING:
    from skinlab.llm.gemini import Gemini

SENDING, SENT, ENDED = "batch_sending", "batch_sent", "batch_ended"
MOST_BYTES = 18_000_000  # a request may hold 20 MB
DISCOUNT = 0.5


def open_batches(study: Study, source: str) -> list[dict[str, Any]]:
    """A source's jobs that have not been collected: label, job ("" if no receipt came), items, and `asked`."""
    jobs = {entry["label"]: entry["job"] for entry in study.events(SENT)}
    ended = {entry["label"] for entry in study.events(ENDED)}
    return [
        entry | {"job": jobs.get(entry["label"], "")}
        for entry in study.events(SENDING)
        if entry["source"] == source and entry["label"] not in ended
    ]


def submit(study: Study, gemini: "Gemini", source: str, prompts: Mapping[str, Prompt], asked: dict[str, str]) -> None:
    """Start as many jobs as the prompts need."""
    if gemini.client.vertexai:
        raise SkinlabError("Batches need the Gemini API and its key. On Vertex AI, leave out --batch.")
    for some in _portions(prompts):
        label = f"skinlab-{uuid.uuid4().hex}"
        study.record(SENDING, source=source, label=label, items=len(some), asked=asked)
        try:
            study.record(SENT, label=label, job=gemini.submit(label, some))
        except TryAgain as fault:
            raise Stop(f"No receipt came for the batch; the next run looks for it first. ({fault})") from None
        except Fault as fault:
            study.record(ENDED, label=label, why=str(fault))
            raise


def collect(study: Study, gemini: "Gemini", source: str, arrived: Callable[[str, Reply], None]) -> list[str]:
    """Hand over the replies of each job that has ended, and say what became of the others."""
    notes = []
    for batch in open_batches(study, source):
        if not (job := batch["job"] or gemini.find(batch["label"])):
            study.record(ENDED, label=batch["label"], why="never arrived")
            notes.append("A batch never reached the server.")
            continue
        if not batch["job"]:
            study.record(SENT, label=batch["label"], job=job)
        state, replies = gemini.collect(job)
        if state == "not found":
            raise SkinlabError(f"The server has no job {job}. Use the key that submitted it, or a new --name.")
        if replies is not None:
            for key, reply in replies.items():
                arrived(key, reply)
            study.record(ENDED, label=batch["label"], why=state)
        if state != "succeeded":
            notes.append(f"The job {job} is in the state {state}.")
    return notes


def _portions(prompts: Mapping[str, Prompt]) -> Iterator[dict[str, Prompt]]:
    some: dict[str, Prompt] = {}
    size = 0
    for key, prompt in prompts.items():
        own = len(json.dumps([prompt.system, prompt.text, prompt.schema])) + 500
        if some and size + own > MOST_BYTES:
            yield some
            some, size = {}, 0
        some[key], size = prompt, size + own
    if some:
        yield some
