"""The public calls that try a model or a prompt, and store nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.llm.faults import Refused, Rejected, as_fault
from skinlab.llm.planning import briefed, questions_about
from skinlab.llm.pricing import Prices
from skinlab.llm.prompt import Prompt, Task
from skinlab.llm.providers import Provider, connect
from skinlab.llm.questions import Question
from skinlab.llm.replies import Reply, answers
from skinlab.llm.runner import Runner, timed_call
from skinlab.llm.settings import Role, Thinking, settings_among
from skinlab.llm.voting import settled
from skinlab.result import Result
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.ratings import OPTIONAL

# It does not describe the reply, so a reply that fits shows that the server applied the schema.
_CHECK_SYSTEM = "You answer in JSON."
_CHECK_TEXT = "This is a test of the connection. Give any valid reply, in as few words as you can. Accept, if asked."


@dataclass(frozen=True)
class ModelCheck(Result):
    """What one trial call showed. `problem` is "" if it all works."""

    model: str
    ok: bool
    problem: str
    model_version: str
    latency_ms: float
    cost: float  # US dollars; NaN if unknown
    notes: list[str]


def prompt_for(
    study: Study,
    item: str,
    *,
    role: Role = "judge",
    run: str | None = None,
    provider: Provider | None = None,
    model: str | None = None,
    instructions: str | None = None,
    examples: Sequence[str] | None = None,
    example_run: str | None = None,
    temperature: float | None = None,
    thinking: Thinking | None = None,
    max_output_tokens: int | None = None,
    repeats: int | None = None,
    timeout: float | None = None,
    attempts: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | None = None,
) -> Prompt:
    """Give the exact prompt for one item. It makes no call.

    Parameters
    ----------
    study
        Any study.
    item
        An item's id.
    role
        Whose prompt it is.
    run, provider, model, instructions, examples, example_run, temperature, thinking, max_output_tokens
        As for `judge`.
    repeats, timeout, attempts, concurrency, max_cost, price
        Likewise. They change only the prompt's `settings`.

    Returns
    -------
    Prompt
        Its `system` and `text`, the same as `messages`, and the reply's `schema`. Of a pair, it is the order as given.

    Examples
    --------
    >>> import skinlab as sl
    >>> list(sl.prompt_for(sl.Study.open("shopping"), "Q04").schema["properties"])
    ['constraints', 'factuality', 'tone']
    """
    brief = briefed(study, role, settings_among(locals()), run=run, by_function=provider is not None)
    return brief.prompt(questions_about(study, brief, item)[0])


def judge_item(
    study: Study,
    item: str,
    *,
    run: str | None = None,
    provider: Provider | None = None,
    model: str | None = None,
    instructions: str | None = None,
    examples: Sequence[str] | None = None,
    example_run: str | None = None,
    temperature: float | None = None,
    thinking: Thinking | None = None,
    max_output_tokens: int | None = None,
    repeats: int | None = None,
    timeout: float | None = None,
    attempts: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Judge one item, to see what a prompt does. Nothing is stored or cached, so an item that is held out is refused.

    Parameters
    ----------
    study
        Any study.
    item
        An item's id.
    run, provider, model, instructions, examples, example_run, temperature, thinking, max_output_tokens
        As for `judge`.
    repeats, timeout, attempts, concurrency, max_cost, price
        Likewise.

    Returns
    -------
    DataFrame
        A row for each dimension: item, dimension, reviewed, verdict, value, reason, evidence and status. Repeats add
        `confidence`, and a pair adds `ab` and `ba`.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.Study.open("shopping")
    >>> item = study.parts.index[study.parts == "dev"][0]
    >>> def middling(prompt):
    ...     return dict.fromkeys(prompt.schema["properties"], {"reason": "So-so.", "value": 2})
    >>> sl.judge_item(study, item, provider=middling, model="always-2")["value"].tolist()
    ['2', '2', '2']
    """
    brief = briefed(study, "judge", settings_among(locals()), run=run, by_function=provider is not None)
    questions = questions_about(study, brief, item) * brief.settings.repeats
    if item in sealed_items(study):
        raise SkinlabError(
            f"{item} is held out for the test set, or shares a group or its text with an item that is. Try a dev item."
        )
    prompts = {str(number): brief.prompt(question) for number, question in enumerate(questions)}
    replies: dict[str, Reply] = {}
    runner = Runner(provider or connect(brief.settings), Prices(brief.settings, brief.has_maker))
    runner.run(prompts, replies.__setitem__)
    if len(replies) < len(prompts):
        raise SkinlabError(str(runner.stopped))
    calls = [
        (question, answers(brief, question, replies[key])) for key, question in zip(prompts, questions, strict=True)
    ]
    rows = pd.DataFrame(settled(brief.dimensions, calls))
    return rows.drop(columns=[name for name in OPTIONAL if name in rows and (rows[name] == "").all()])


def check_model(
    study: Study,
    *,
    role: Role = "judge",
    run: str | None = None,
    model: str | None = None,
    temperature: float | None = None,
    thinking: Thinking | None = None,
    max_output_tokens: int | None = None,
    timeout: float | None = None,
) -> ModelCheck:
    """Make one cheap call that proves the key, the model, its settings and the reply's schema.

    The call holds the rubric's dimensions and values, and no item. It is not retried.

    Parameters
    ----------
    study
        Any study.
    role
        Whose settings to try.
    run, model, temperature, thinking, max_output_tokens, timeout
        As for `judge`.

    Returns
    -------
    ModelCheck
        Whether a valid reply came, and if not, why. What you must change first, such as a missing or refused key or
        an unknown model, raises `SkinlabError`.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.check_model(sl.Study.open("shopping"), model="openai/")
    Traceback (most recent call last):
    skinlab.errors.SkinlabError: "openai/" names no model. Write its name after the slash, as in openai/gpt-4o-mini.
    """
    brief = briefed(study, role, settings_among(locals()), run=run)
    settings = brief.settings
    reviewed = {name: scale.values[0] if brief.task is Task.VALUES else "" for name, scale in brief.dimensions.items()}
    question = Question(item="", shown="", output="", reviewed=reviewed)
    prompt = Prompt(_CHECK_SYSTEM, _CHECK_TEXT, brief.prompt(question).schema, settings)
    provider = connect(settings)
    try:
        reply = timed_call(provider, prompt, Prices(settings, has_maker=True))
    except Exception as error:
        fault = as_fault(error)
        if isinstance(fault, Rejected):
            raise SkinlabError(f"The server rejected the call. Check the model and its settings. ({fault})") from None
        if isinstance(fault, Refused):
            raise SkinlabError(str(fault)) from None
        reply = Reply(problem=str(fault))
    first = answers(brief, question, reply)[0]
    ok = first.status == "ok"
    notes = list(brief.notes)
    if not ok and not reply.problem:
        notes.append("The key and the model work, but the reply did not follow the JSON schema that was asked for.")
    return ModelCheck(
        model=settings.model,
        ok=ok,
        problem="" if ok else first.reason,
        model_version=reply.model,
        latency_ms=math.nan if reply.latency_ms is None else reply.latency_ms,
        cost=math.nan if reply.cost is None else reply.cost,
        notes=notes,
    )
