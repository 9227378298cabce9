"""The [scorer] and [judge] sections of study.toml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.ratings import Source
from skinlab.study.settings import Section, checked, digest

Role = Literal["scorer", "judge"]
Part = Literal["dev", "test", "all"]
Thinking = Literal["minimal", "low", "medium", "high", "xhigh"]
Dollars = Annotated[float, Meta(ge=0)]

DEFAULT_MODEL = "gemini-3.5-flash-lite"
SAMPLING = ("temperature", "thinking", "max_output_tokens")
FUNCTION = "function"  # stands for the maker in the fingerprint of a source that a Python function answered


class ModelSettings(Section, frozen=True, kw_only=True):
    """How a model is asked. There is no address here, so that no study can send a key anywhere."""

    model: str = DEFAULT_MODEL
    instructions: str = ""
    examples: tuple[str | int, ...] | None = None  # a judge's default is the first labelled few-shot items
    example_run: str = ""  # whose text the examples show; by default the oldest run that people rated
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    thinking: Thinking | None = None
    max_output_tokens: Annotated[int, Meta(ge=1)] | None = None
    repeats: Annotated[int, Meta(ge=1, le=50)] = 1
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 120
    attempts: Annotated[int, Meta(ge=1, le=20)] = 5
    concurrency: Annotated[int, Meta(ge=1, le=512)] = 8
    max_cost: Dollars | None = None
    price: tuple[Dollars, Dollars] | None = None  # for a million input and output tokens

    @property
    def sampling(self) -> dict[str, Any]:
        """The settings that are sent to the model, where they are set."""
        return {name: getattr(self, name) for name in SAMPLING if getattr(self, name) is not None}

    @property
    def details(self) -> dict[str, Any]:
        """What a source stores of these, besides its model and examples, so that it can be asked the same again."""
        details = {"instructions": self.instructions, **self.sampling}
        if self.example_run:
            details["example_run"] = self.example_run
        if self.repeats > 1:
            details["repeats"] = self.repeats
        return details


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are keys of [scorer] and [judge], and that were given."""
    return {name: arguments[name] for name in ModelSettings.__struct_fields__ if arguments.get(name) is not None}


def made_by_function(source: Source) -> bool:
    """Whether a Python function gave this source's answers."""
    return bool(source.details.get("parts", {}).get("model") == digest(FUNCTION, source.model))


def stored_settings(source: Source) -> dict[str, Any]:
    """The keys that a source was asked with; None for one that was not set."""
    if "instructions" not in source.details:
        raise SkinlabError(f'"{source.name}" was not made by `skinlab score` or `judge`, so its prompt is not stored.')
    settings = {key: source.details.get(key) for key in ("instructions", "example_run", "repeats", *SAMPLING)}
    settings["examples"] = list(source.examples)
    # A version that skinlab did not ask itself, such as a simulated one, names no model that can be called.
    if "parts" in source.details:
        settings["model"] = source.model
    return settings


def model_settings(study: Study, role: Role, changes: Mapping[str, Any], like: Source | None = None) -> ModelSettings:
    """A role's section, or what the source `like` was asked with, and any changes for one job. None is no change."""
    section = dict(getattr(study.settings, role))
    saved = checked(section, ModelSettings, f"study.toml, [{role}]")
    if like:
        section |= stored_settings(like)
    section = {name: value for given in (section, changes) for name, value in given.items() if value is not None}
    # A price belongs to its model.
    if section.get("model", saved.model) != saved.model and changes.get("price") is None:
        section.pop("price", None)
    settings = checked(section, ModelSettings, f"The {role}'s options")
    if not settings.model.strip():
        raise SkinlabError(
            f"Name the {role}'s model, such as {DEFAULT_MODEL}, openai/NAME, anthropic/NAME or ollama/NAME."
        )
    if role == "judge" and settings.model.lower().endswith(("-latest", ":latest")):
        raise SkinlabError(
            f'"{settings.model}" is an alias that can switch to a new model at any time. Give the judge a fixed model.'
        )
    return settings
