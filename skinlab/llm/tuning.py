"""Working on the judge: its draft in study.toml, earlier versions, and dev cases that become examples."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import tomlkit

from skinlab.errors import SkinlabError
from skinlab.llm.examples import worked_examples
from skinlab.llm.planning import briefed, chosen_items
from skinlab.llm.questions import wanted_cells
from skinlab.llm.settings import made_by_function, model_settings, stored_settings
from skinlab.study.folder import Study
from skinlab.study.holdout import looks, sealed_items
from skinlab.study.splits import move
from skinlab.text import shortened

_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Draft:
    """The part of [judge] that people edit."""

    model: str
    instructions: str
    examples: list[str]

    def rebased(self, start: "Draft", saved: "Draft") -> "Draft":
        """The edits that led from `start` to this draft, made on what has been `saved` since."""
        dropped = set(start.examples) - set(self.examples)
        added = [item for item in self.examples if item not in start.examples]
        return Draft(
            model=saved.model if self.model == start.model else self.model,
            instructions=saved.instructions if self.instructions == start.instructions else self.instructions,
            examples=[item for item in dict.fromkeys([*saved.examples, *added]) if item not in dropped],
        )


def saved_draft(study: Study) -> Draft:
    """The judge as study.toml has it, with the default examples spelt out."""
    settings = model_settings(study, "judge", {})
    examples = settings.examples
    if examples is None:
        examples = tuple(worked_examples(study, "judge", settings, text=study.gives_text(study.run())))
    return Draft(settings.model, settings.instructions, list(map(str, examples)))


def save_draft(study: Study, draft: Draft, start: Draft | None = None) -> None:
    """Write a draft into [judge], so that the command line asks the same.

    `start` is the draft that the edits began from. What others have saved since then stays, and where they changed
    the same text nothing is saved.
    """
    with study.writing():
        saved = saved_draft(study)
        if start is not None:
            _refuse_clash(draft, start, saved)
            draft = draft.rebased(start, saved)
        model_settings(study, "judge", vars(draft))
        _set(study, {key: value for key, value in vars(draft).items() if value != getattr(saved, key)})


def _refuse_clash(draft: Draft, start: Draft, saved: Draft) -> None:
    for key in ("model", "instructions"):
        if len({getattr(version, key) for version in (draft, start, saved)}) == 3:
            raise SkinlabError(
                f"Nothing was saved: someone changed the {key} since you began, perhaps in another tab, to "
                f'"{shortened(getattr(saved, key), _LONGEST_QUOTE)}". Save again to replace that with yours.'
            )


def _set(study: Study, changes: dict[str, Any]) -> None:
    """None takes a key away. A price belongs to its model."""
    if changes.get("model") not in (None, model_settings(study, "judge", {}).model):
        changes = changes | {"price": None}
    with study.editing() as settings:
        for key, value in changes.items():
            section = settings.setdefault("judge", tomlkit.table())
            if value is None:
                section.pop(key, None)
            elif isinstance(value, str):
                section[key] = tomlkit.string(value, multiline="\n" in value)
            else:
                section[key] = value


def restore(study: Study, judge: str) -> None:
    """Put an earlier version's model, settings, instructions and examples back into [judge]. The rubric stays."""
    source = study.source(judge, "judge")
    settings = stored_settings(source)
    if made_by_function(source):  # its name for the model means nothing to a service
        del settings["model"]
    _set(study, settings)


def version_name(study: Study, draft: Draft, *, afresh: bool = False) -> str:
    """The stored version that this draft is, on the current run; or else, or `afresh`, a name for a new one."""
    brief = briefed(study, "judge", vars(draft))
    judges = [study.sources[name] for name in study.names("judge")]
    same = [judge.name for judge in judges if (judge.fingerprint, judge.run) == (brief.fingerprint, brief.run)]
    if same and not afresh:
        return same[-1]
    taken = {name.casefold() for name in study.sources}
    names = (f"judge-v{number}" for number in count(len({judge.identity for judge in judges}) + 1))
    return next(name for name in names if name not in taken)


def other_versions(study: Study, judge: str) -> list[str]:
    """The other judges of the same run, or of none, newest first."""
    run = study.source(judge, "judge").run
    return [name for name in reversed(study.names("judge")) if name != judge and study.sources[name].run in (run, "")]


def can_be_asked(study: Study, judge: str) -> bool:
    """Whether a service can add to this judge: it was not imported, fitted, simulated or answered by a function."""
    source = study.source(judge, "judge")
    return "parts" in source.details and not made_by_function(source)


def measured_on_test(study: Study) -> list[str]:
    """The judges that have been measured on some of the present test set."""
    test = study.parts.index[study.parts == "test"]
    seen = looks(study)
    return [name for name in study.names("judge") if test.isin(seen.get(study.sources[name].identity, ())).any()]


def sample_item(study: Study) -> str:
    """An item that the judge would be run on, to show its prompt."""
    items, _ = chosen_items(study, study.run(), None)
    return str(next(iter(wanted_cells(study, items, study.run())["item"]), items[0]))


def promote(study: Study, item: str, *, why: str = "to be an example for the judge") -> list[str]:
    """Make a dev item one of the judge's worked examples. It leaves dev for good, with its group.

    Parameters
    ----------
    study
        A study with a split.
    item
        A dev item that people have labelled.
    why
        The reason, for the log.

    Returns
    -------
    list of str
        The items that moved to the few-shot set.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("study", "shopping").study
    >>> item = study.parts.index[study.parts == "dev"][0]
    >>> item in sl.promote(study, item)
    True
    >>> study.parts[item]
    'fewshot'
    """
    with study.writing():
        if study.parts.get(item) not in ("dev", "fewshot") or item in sealed_items(study):
            raise SkinlabError(
                f'"{item}" cannot be an example: it is not in the dev set, or it shares a group or its text with a '
                "test item."
            )
        changes: dict[str, Any] = {"examples": list(dict.fromkeys([*saved_draft(study).examples, item]))}
        if study.gives_text(study.run()) and "example_run" not in study.settings.judge:
            changes["example_run"] = study.run()
        moved = move(study, [item], "fewshot", why=why)
        _set(study, changes)
        # An item that people have not labelled is refused here, and nothing is saved.
        briefed(study, "judge")
    return moved


def adopt(study: Study, judge: str) -> None:
    """Make this the judge that reports and the gate use."""
    with study.editing() as settings:
        settings.setdefault("current", tomlkit.table())["judge"] = study.judge(judge)
