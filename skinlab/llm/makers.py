"""Who serves a model, told by its name. Keys and addresses come only from the environment."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec

_GEMINI_KEYS = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
_VERTEX_SWITCHES = ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE")
_FIRST_TO_IGNORE_TEMPERATURE = (3, 6)  # a Gemini version; 3.5 Flash-Lite came out with it, and ignores it too


@dataclass(frozen=True)
class Maker:
    """A service that answers prompts. Its `name` is part of a fingerprint, and but for Gemini's starts a model's."""

    name: str
    key_variables: tuple[str, ...]
    address_variable: str
    price_list: str  # its id in genai-prices
    how_to_get_a_key: str = ""

    @property
    def key(self) -> str:
        """The key in the environment; "" if there is none."""
        return next(filter(None, (os.environ.get(name, "").strip() for name in self.key_variables)), "")

    @property
    def address(self) -> str:
        """The address in the environment; "" for the maker's own."""
        return os.environ.get(self.address_variable, "").strip()


GEMINI = Maker(
    "gemini",
    _GEMINI_KEYS,
    "GOOGLE_GEMINI_BASE_URL",
    "google",
    "Set GEMINI_API_KEY to a key from https://aistudio.google.com/apikey, or set up Vertex AI, to call Gemini.",
)
OPENAI = Maker(
    "openai",
    ("OPENAI_API_KEY",),
    "OPENAI_BASE_URL",
    "openai",
    "Set OPENAI_API_KEY to call OpenAI, or OPENAI_BASE_URL to call a compatible server such as llama.cpp's.",
)
ANTHROPIC = Maker(
    "anthropic", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "anthropic", "Set ANTHROPIC_API_KEY to call Anthropic."
)
OLLAMA = Maker("ollama", ("OLLAMA_API_KEY",), "OLLAMA_HOST", "")
_BY_PREFIX = {maker.name: maker for maker in (OPENAI, ANTHROPIC, OLLAMA)}


def maker_of(model: str) -> tuple[Maker, str]:
    """A model's maker, and the name that the maker knows it by. A bare name is Gemini's."""
    prefix, slash, name = model.partition("/")
    if slash and prefix.lower() in _BY_PREFIX:
        return _BY_PREFIX[prefix.lower()], name
    return GEMINI, model


def missing_setup(model: str) -> str:
    """What must be done before this model can be called, in a sentence or two; "" if nothing."""
    maker, name = maker_of(model)
    if not name.strip():
        return f'"{model}" names no model. Write its name after the slash, as in openai/gpt-4o-mini.'
    for variable in maker.key_variables:
        if not re.fullmatch(r"[!-~]*", os.environ.get(variable, "").strip()):
            return f"{variable} holds a space or another character that cannot be part of an API key. Set it again."
    if maker is GEMINI:
        uses_vertex = any(os.environ.get(switch, "").lower() in ("1", "true") for switch in _VERTEX_SWITCHES)
        if maker.key or uses_vertex:
            return ""
        return prefix_hint(model) or maker.how_to_get_a_key
    if not (find_spec("any_llm") and find_spec(maker.name)):
        return f'{maker.name}/ models need more packages. Install them with: pip install "skinlab[models]"'
    if maker.key or maker is OLLAMA or (maker is OPENAI and maker.address):
        return ""
    return maker.how_to_get_a_key


def prefix_hint(model: str) -> str:
    """For a bare name that does not look like Google's, how to name its maker; else ""."""
    if maker_of(model)[0] is not GEMINI or re.search("gemini|gemma", model):
        return ""
    return (
        f'"{model}" is taken for a Gemini model, since it names no provider. Write openai/{model}, '
        f"anthropic/{model} or ollama/{model}."
    )


def ignores_temperature(model: str) -> bool:
    """Whether this is one of the Gemini models that accept a temperature and do nothing with it."""
    maker, name = maker_of(model)
    version = re.search(r"gemini-(\d+)(?:\.(\d+))?-", name)
    if maker is not GEMINI or not version:
        return False
    return "gemini-3.5-flash-lite" in name or (int(version[1]), int(version[2] or 0)) >= _FIRST_TO_IGNORE_TEMPERATURE
