"""Carry out a job: ask, keep each reply as it comes, and store the ratings."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, BinaryIO, Protocol

from skinlab.errors import SkinlabError
from skinlab.llm import batch as batches
from skinlab.llm.cache import keep, open_cache
from skinlab.llm.faults import Fault, Refused, Stop
from skinlab.llm.forecast import Forecast, forecast
from skinlab.llm.job import Answered, Job
from skinlab.llm.planning import planned
from skinlab.llm.pricing import BATCH_DISCOUNT, Prices, known
from skinlab.llm.providers import Provider, connect, connect_to_gemini
from skinlab.llm.replies import MISQUOTED, Answer, Reply, answers
from skinlab.llm.runner import Runner
from skinlab.llm.settings import Role
from skinlab.llm.storing import store
from skinlab.llm.voting import settled
from skinlab.result import Result
from skinlab.study.folder import Study
from skinlab.study.guide import note_wording, require_answered
from skinlab.study.store import file_stem, require_portable


class Bar(Protocol):
    """What a job uses of a tqdm bar."""

    def update(self) -> object:
        """One more call has ended."""

    def set_postfix_str(self, text: str, /) -> object:
        """Why nothing arrives; "" when calls go through again."""


Progress = Callable[[Forecast], AbstractContextManager[Bar]]


@dataclass(frozen=True)
class Rated(Result):
    """What became of a job, in items: `items` is `ok` + `errors` + `waiting`."""

    source: str
    run: str
    part: str
    items: int
    ok: int
    errors: int
    cached: int  # of those that are ok, the ones that needed no call
    not_tried: int  # of the errors, the ones that got no reply before the job stopped
    waiting: int  # in a batch that has not ended
    skipped: int  # not among `items`: the run has nothing on them to judge
    misquoted: int  # ratings that came now, with a quotation that is not in the input
    cost: float  # US dollars spent now; NaN if any reply's cost is unknown
    fingerprint: str
    model_version: str
    stopped: str
    notes: list[str]
    causes: dict[str, int]  # why items failed now, commonest first, with the number of items
    flipped: int  # pairs that came now, whose winner changed with the order

    @property
    def is_finished(self) -> bool:
        """Whether every item has its answer."""
        return self.ok == self.items


def progress_bar(ahead: Forecast) -> AbstractContextManager[Bar]:
    """A bar in a terminal or in Jupyter, and silence elsewhere."""
    from tqdm.auto import tqdm

    bar: AbstractContextManager[Bar] = tqdm(total=ahead.calls, unit="call", disable=None, leave=False)
    return bar


class _Inbox:
    """A job's replies. The first model version to answer is the source's; another's replies are turned away."""

    def __init__(self, study: Study, job: Job, cache: BinaryIO) -> None:
        self.job = job
        self.cache = cache
        self.prices = Prices(job.brief.settings, job.brief.has_maker)
        self.answered: dict[str, Answered] = dict(job.cached)
        self.costs: list[float | None] = []
        self.other_version: Stop | None = None
        stored = study.sources.get(job.source.name)
        versions = [stored.model_version if stored else "", *(reply.model for reply, _ in job.cached.values())]
        self.version = next(filter(None, versions), "")

    def take(self, key: str, reply: Reply) -> None:
        if reply.text or reply.input_tokens:
            self.costs.append(reply.cost)
        self.version = self.version or reply.model
        if reply.model not in ("", self.version):
            self.other_version = Stop(
                f'{reply.model} answered, but "{self.job.source.name}" holds answers of {self.version}. One source '
                "cannot mix model versions, so use a new --name."
            )
        elif key in self.job.prompts:
            keep(self.cache, key, reply)
            self.answered[key] = (reply, answers(self.job.brief, self.job.questions[key], reply))

    def take_from_batch(self, key: str, reply: Reply) -> None:
        self.take(key, replace(reply, cost=known(BATCH_DISCOUNT * self.prices.of_reply(reply))))

    def ratings(self) -> dict[str, list[Answer]]:
        """The ratings of each item whose calls have all ended."""
        job = self.job
        return {
            item: settled(job.brief.dimensions, [(job.questions[key], self.answered[key][1]) for key in keys])
            for item, keys in job.keys.items()
            if all(key in self.answered for key in keys)
        }


def rate(
    study: Study,
    role: Role,
    name: str,
    changes: Mapping[str, Any],
    *,
    run: str | None = None,
    part: str | None = None,
    provider: Provider | None = None,
    batch: bool = False,
    as_made: bool = False,
    progress: Progress = progress_bar,
    stop: Event | None = None,
) -> Rated:
    """The work behind `score` and `judge`. `changes` override keys of the role's section."""
    with study.writing():  # refuses a study that cannot change, before any money is spent
        file_stem(name)
        if name not in study.sources:
            require_portable(name)
        require_answered(study)
        note_wording(study)
    with open_cache(study, name) as cache:
        with study.writing():
            by_function = provider is not None
            job = planned(
                study, role, name, changes, run=run, part=part, by_function=by_function, as_made=as_made, batch=batch
            )
        inbox = _Inbox(study, job, cache)
        notes = []
        stopped: Fault | None = None
        try:
            if batches.open_batches(study, name):
                notes = batches.collect(study, connect_to_gemini(job.brief.settings), job, inbox.take_from_batch)
            elif job.prompts and batch:
                _submit(study, job, progress)
            elif job.prompts:
                stopped = _ask(study, inbox, provider, progress, stop)
        except Fault as fault:
            stopped = fault
        ratings = inbox.ratings()
        if isinstance(stopped, Refused):
            # These failures are a setting's, not the items'. Storing them would tie the name to that setting.
            ratings = {item: rows for item, rows in ratings.items() if rows[0].status != "error"}
        replies = {item: [inbox.answered[key][0] for key in job.keys[item]] for item in ratings}
        notes += store(study, job, ratings, replies, inbox.version)
    if isinstance(stopped, Refused):
        raise SkinlabError(str(stopped))
    return _outcome(study, inbox, ratings, inbox.other_version or stopped, notes)


def _submit(study: Study, job: Job, progress: Progress) -> None:
    ahead = forecast(study, job, batch=True)
    cap = job.brief.settings.max_cost
    _require_price(ahead, cap)
    if cap is not None and ahead.cost > cap:
        raise Stop(f"The batch would cost about ${ahead.cost:.3g}, over the cap of ${cap:g}, and was not submitted.")
    gemini = connect_to_gemini(job.brief.settings)
    with progress(ahead):
        batches.submit(study, gemini, job)


def _ask(study: Study, inbox: _Inbox, provider: Provider | None, progress: Progress, stop: Event | None) -> Stop | None:
    job = inbox.job
    ahead = forecast(study, job, batch=False)
    _require_price(ahead, job.brief.settings.max_cost)
    provider = provider or connect(job.brief.settings)
    with progress(ahead) as bar:
        runner = Runner(
            provider,
            inbox.prices,
            is_proven=job.items_to_ask < len(job.items),
            cancel=stop,
            report=bar.set_postfix_str,
        )

        def arrived(key: str, reply: Reply) -> None:
            inbox.take(key, reply)
            bar.update()
            if inbox.other_version:
                runner.stop(inbox.other_version)

        runner.run(job.prompts, arrived, likely=ahead.cost / ahead.calls)
        return runner.stopped


def _require_price(ahead: Forecast, cap: float | None) -> None:
    if cap is not None and math.isnan(ahead.cost):
        raise SkinlabError(
            f"The price of {ahead.model} is not known, so a spending cap cannot be enforced. In study.toml, give "
            "price = [input, output] in US dollars for a million tokens. Or take the cap away."
        )


def _outcome(
    study: Study, inbox: _Inbox, ratings: dict[str, list[Answer]], stopped: Fault | None, notes: list[str]
) -> Rated:
    job = inbox.job
    causes = Counter(first.reason for first, *_ in ratings.values() if first.status == "error")
    unanswered = len(job.keys) - len(ratings)
    in_batches = sum(entry["items"] for entry in batches.open_batches(study, job.source.name))
    waiting = min(in_batches, unanswered)
    asked = {job.questions[key].item for key in job.prompts}
    fresh = [rating for item in asked for rating in ratings.get(item, ())]
    if job.brief.settings.max_cost is not None and None in inbox.costs:
        notes = [
            *notes,
            "Some replies did not say how many tokens they used, so the spending cap used estimates for them.",
        ]
    return Rated(
        source=job.source.name,
        run=job.source.run,
        part=job.part,
        items=len(job.items),
        ok=len(job.items) - causes.total() - unanswered,
        errors=causes.total() + unanswered - waiting,
        cached=len(job.items) - len(asked),
        not_tried=unanswered - waiting,
        waiting=waiting,
        skipped=job.skipped,
        misquoted=sum(rating.evidence.startswith(MISQUOTED) for rating in fresh),
        cost=math.fsum(math.nan if cost is None else cost for cost in inbox.costs),
        fingerprint=job.source.fingerprint,
        model_version=inbox.version,
        stopped=str(stopped or ""),
        notes=[*notes, *job.brief.notes],
        causes=dict(causes.most_common()),
        flipped=sum(rating.ab != rating.ba for rating in fresh),
    )
