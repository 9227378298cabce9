"""The public calls that have a model rate a study's items, and the one that says what that would cost."""

from collections.abc import Sequence
from threading import Event

from skinlab.llm.forecast import Forecast, forecast
from skinlab.llm.planning import planned
from skinlab.llm.providers import Provider
from skinlab.llm.running import Progress, Rated, progress_bar, rate
from skinlab.llm.settings import Part, Role, Thinking, settings_among
from skinlab.study.folder import Study


def judge(
    study: Study,
    name: str,
    *,
    run: str | None = None,
    part: Part | None = None,
    provider: Provider | None = None,
    batch: bool = False,
    as_made: bool = False,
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
    progress: Progress = progress_bar,
    stop: Event | None = None,
) -> Rated:
    """Have a model review a run's values or rate its text. In a study with no run, it rates the items.

    Each option from `model` to `price` overrides the key of that name under [judge] in study.toml.

    Parameters
    ----------
    study
        A study that can be changed.
    name
        The source to store. Under a name that exists, only what is missing, failed or stale is asked for.
    run
        The run to judge. By default, the current one.
    part
        By default dev, or without a split the items that people rated. A look at the test set is logged.
    provider
        A function from a `Prompt` to JSON, as text, a dict or a `Reply`, that answers in place of a service.
    batch
        Submit to Gemini's Batch API at half price, and return. Call again later to collect.
    as_made
        Ask with the model, instructions and examples that `name` was made with, whatever study.toml says now.
    model
        "openai/NAME", "anthropic/NAME", "ollama/NAME", or a Gemini model's bare name.
    instructions
        Your own words, put before the rubric.
    examples, example_run
        Ids from the few-shot set, and in a study of text the run whose answers they show.
    temperature, thinking, max_output_tokens
        Sent to the model only if they are set.
    repeats
        Ask this many times. The commonest answer is stored, and the share that gave it is its `confidence`.
    timeout, attempts, concurrency
        Seconds for a call, tries for each call, and calls in flight.
    max_cost, price
        The most to spend now, and the price of a million input and output tokens, in US dollars.
    progress
        A function from a `Forecast` to a tqdm bar, or to something like one.
    stop
        Set it from another thread to end the job at once. What has come is stored.

    Returns
    -------
    Rated
        How many items have an answer, why others have none, and the cost.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("study", "invoices").study
    >>> def lenient(prompt):
    ...     return dict.fromkeys(prompt.schema["properties"], {"reason": "Fine.", "verdict": "accept"})
    >>> sl.judge(study, "lenient", provider=lenient, model="yes-man").is_finished
    True
    """
    changes = settings_among(locals())
    return rate(
        study,
        "judge",
        name,
        changes,
        run=run,
        part=part,
        provider=provider,
        batch=batch,
        as_made=as_made,
        progress=progress,
        stop=stop,
    )


def score(
    study: Study,
    name: str,
    *,
    provider: Provider | None = None,
    batch: bool = False,
    as_made: bool = False,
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
    progress: Progress = progress_bar,
    stop: Event | None = None,
) -> Rated:
    """Have a model rate every item, and store that as a run: the output of the system under test.

    Parameters
    ----------
    study
        A study that can be changed.
    name
        The run to store. Under a name that exists, only what is missing, failed or stale is asked for.
    provider, batch, as_made, progress, stop
        As for `judge`.
    model, instructions, examples, example_run, temperature, thinking, max_output_tokens, repeats
        As for `judge`. Each overrides the key of that name under [scorer] in study.toml.
    timeout, attempts, concurrency, max_cost, price
        Likewise.

    Returns
    -------
    Rated
        How many items have an answer, why others have none, and the cost.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("study", "invoices").study
    >>> def careful(prompt):
    ...     return dict.fromkeys(prompt.schema["properties"], {"reason": "To be safe.", "value": "legal_review"})
    >>> sl.score(study, "careful", provider=careful, model="always-legal").ok
    300
    """
    changes = settings_among(locals())
    return rate(
        study, "scorer", name, changes, provider=provider, batch=batch, as_made=as_made, progress=progress, stop=stop
    )


def estimate_cost(
    study: Study,
    role: Role = "judge",
    name: str = "",
    *,
    run: str | None = None,
    part: Part | None = None,
    provider: Provider | None = None,
    batch: bool = False,
    as_made: bool = False,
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
) -> Forecast:
    """Say about what `judge` or `score` would spend. It makes no call and needs no key.

    Parameters
    ----------
    study
        Any study.
    role
        Which of the two to reckon for.
    name
        A source to add to. What it already has is free.
    run, part, provider, batch, as_made, model, instructions, examples, example_run
        As for `judge`.
    temperature, thinking, max_output_tokens, repeats, timeout, attempts, concurrency, max_cost, price
        Likewise.

    Returns
    -------
    Forecast
        The calls, their tokens and their cost in US dollars, which is NaN if the model's price is not known.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.estimate_cost(sl.Study.open("skincare"), repeats=3).calls
    270
    """
    changes = settings_among(locals())
    by_function = provider is not None
    job = planned(study, role, name, changes, run=run, part=part, by_function=by_function, as_made=as_made, batch=batch)
    return forecast(study, job, batch=batch)
