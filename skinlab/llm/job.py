"""What is left to ask for one source. Planning makes no call."""

from dataclasses import dataclass, field

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.llm.cache import cached_replies
from skinlab.llm.prompt import Brief, Prompt, Task
from skinlab.llm.questions import Question, questions, wanted_cells
from skinlab.llm.replies import Answer, Reply, answers
from skinlab.llm.settings import made_by_function
from skinlab.study.fitted import is_fitted
from skinlab.study.folder import Study
from skinlab.study.ratings import KEY, Source
from skinlab.study.settings import digest

Answered = tuple[Reply, list[Answer]]
_RESTORED_BY_AS_MADE = {"model", "settings", "instructions", "examples", "repeats"}


@dataclass(frozen=True)
class Job:
    """`owed` lists the ratings that the source lacks. Each call for them has a key, in `cached` or in `prompts`."""

    source: Source
    brief: Brief
    part: str
    items: pd.Index  # those that have something to rate
    skipped: int  # the part's other items, on which the run has no current answer
    seen: pd.Series  # as the items were when the job was planned
    owed: pd.DataFrame
    keys: dict[str, list[str]] = field(default_factory=dict)  # by item
    questions: dict[str, Question] = field(default_factory=dict)
    cached: dict[str, Answered] = field(default_factory=dict)
    prompts: dict[str, Prompt] = field(default_factory=dict)

    @property
    def items_to_ask(self) -> int:
        """How many items need a call."""
        return len({self.questions[key].item for key in self.prompts})


def plan(study: Study, source: Source, brief: Brief, items: pd.Index, part: str) -> Job:
    """Find the items whose ratings are missing, stale or failed, and among their calls those with a cached reply."""
    owed = wanted_cells(study, items, source.run)
    ratable = pd.Index(owed["item"].unique())
    if source.name in study.sources:
        rows = study.ratings(source.name)
        answered = rows.loc[~rows["stale"] & (rows["status"] != "error"), KEY]
        owed = owed[(owed.merge(answered, how="left", indicator=True)["_merge"] == "left_only").to_numpy()]
    replies = cached_replies(study, source.name) if source.name and len(owed) else {}
    job = Job(source, brief, part, ratable, len(items) - len(ratable), study.seen(source.run), owed)
    system_hashes: dict[str, str] = {}
    for question in questions(study, owed["item"].unique(), source.run, both_orders=brief.asks_both_orders):
        prompt = brief.prompt(question)
        if prompt.system not in system_hashes:
            system_hashes[prompt.system] = digest(prompt.system)
        # The fingerprint covers the model and its settings; with the item's text, it fixes the schema too.
        stem = digest(source.name, brief.fingerprint, question.item, system_hashes[prompt.system], *question.swapped)
        stem += digest(prompt.text)
        for repeat in range(brief.settings.repeats):
            key = f"{stem}-{repeat}" if repeat else stem
            job.keys.setdefault(question.item, []).append(key)
            job.questions[key] = question
            if key in replies and (found := answers(brief, question, replies[key]))[0].status == "ok":
                job.cached[key] = (replies[key], found)
            else:
                job.prompts[key] = prompt
    return job


def changed_parts(brief: Brief, other: Source) -> list[str]:
    """The parts of the fingerprint that set this brief apart from another source's; none if that did not store them."""
    theirs = other.details.get("parts")
    if not theirs:
        return []
    return [name for name in brief.parts | theirs if brief.parts.get(name) != theirs.get(name)]


def differences(brief: Brief, other: Source) -> str:
    """The same, in words."""
    return ", ".join(changed_parts(brief, other)) or "its model, prompt or settings"


def require_fitting_name(study: Study, source: Source, brief: Brief, *, as_made: bool) -> None:
    """A name is new, or belongs to the very same measurement."""
    name = source.name
    if name not in study.sources:
        if lookalikes := [other for other in study.sources if other.casefold() == name.casefold()]:
            raise SkinlabError(f'The study already has "{lookalikes[0]}". Spell it the same, or use a new --name.')
        return
    stored = study.sources[name]
    if stored.kind != source.kind or not stored.fingerprint or is_fitted(study, name):
        raise SkinlabError(f'"{name}" already holds ratings that this command did not make. Use a new --name.')
    if made_by_function(stored) and brief.has_maker:
        call = "sl.judge" if source.kind == "judge" else "sl.score"
        raise SkinlabError(
            f'"{name}" was answered by a Python function, so only that function can add to it: '
            f'{call}(study, "{name}", provider=YOUR_FUNCTION, as_made=True). To ask a model instead, use a new --name.'
        )
    if stored.fingerprint != source.fingerprint:
        problem = (
            f'Since "{name}" was made, this has changed: {differences(brief, stored)}. That makes a new version, so '
            "use a new --name."
        )
        changed = set(changed_parts(brief, stored))
        if changed and changed <= _RESTORED_BY_AS_MADE and not as_made:
            problem += " To add to it with the prompt that it had, give --as-made."
        raise SkinlabError(problem)
    if brief.task is Task.TEXT and stored.run != source.run:
        raise SkinlabError(f'"{name}" rates the run "{stored.run}". For "{source.run}", use a new --name.')
