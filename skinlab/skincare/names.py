"""The name lists and limits that the rules rest on, as shipped or as a study overrides them."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from skinlab.errors import SkinlabError
from skinlab.skincare.wording import fold
from skinlab.study.settings import digest


@dataclass(frozen=True, eq=False)
class Names:
    """The tables of names.toml, compiled. `ingredients` has a named group for each of its keys."""

    limits: Mapping[str, float]
    ingredients: re.Pattern[str]
    products: Mapping[str, re.Pattern[str]]
    categories: Mapping[str, re.Pattern[str]]
    cited: Mapping[str, re.Pattern[str]]
    fingerprint: str


def load_names(overrides: Mapping[str, Any] | None = None) -> Names:
    """The shipped names, with each key replaced that `overrides` repeats: the [skincare] section of a study.toml."""
    try:
        return _compile(json.dumps(overrides or {}, default=str))
    except ValueError as error:
        raise SkinlabError(f"study.toml, [skincare]: {error}. Fix it, or remove it to use the shipped names.") from None


@lru_cache(maxsize=8)
def _compile(overrides: str) -> Names:
    tables = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    for title, table in json.loads(overrides).items():
        if title not in tables or not isinstance(table, dict):
            raise ValueError(f"[{title}] is not one of the tables {', '.join(tables)}")
        for key, value in table.items():
            if key not in tables[title] and title != "cited":
                raise ValueError(f'[{title}] has no key "{key}", only {", ".join(tables[title])}')
            if title == "limits" and not (isinstance(value, int | float) and value >= 0):
                raise ValueError(f'"{key}" must be a number, 0 or more')
            if title != "limits" and not (isinstance(value, list) and all(_is_name(name) for name in value)):
                raise ValueError(f'"{key}" must be a list of names in quotes')
        tables[title].update(table)
    groups = (f"(?P<{key}>{_either(names)})" for key, names in tables["ingredients"].items())
    return Names(
        limits=tables["limits"],
        ingredients=_whole_words("|".join(groups)),
        products={key: _whole_words(_either(names)) for key, names in tables["products"].items()},
        categories={key: _whole_words(_either(names)) for key, names in tables["categories"].items()},
        cited={fold(key): _whole_words(f"(?:{_either([key, *names])})s?") for key, names in tables["cited"].items()},
        fingerprint=digest(json.dumps(tables)),
    )


def _is_name(name: object) -> bool:
    return isinstance(name, str) and any(letter.isalpha() for letter in name)


def _either(names: Iterable[str]) -> str:
    patterns = []
    for name in names:
        pattern = re.escape(fold(name).strip().replace("-", " "))
        pattern = re.sub(r"\\ (?=[a-z]\b)", r"[\\s-]+", pattern)  # "vitamina E" is not vitamin A.
        pattern = pattern.replace(r"\ ", r"[\s-]*(?:\([a-z ]{1,30}\)\s*)?")  # "Shell (Walnut) Powder"
        patterns.append(pattern.replace(r"\*", "[a-z]{0,30}").replace("/", r"\s*/\s*"))
    return "|".join(patterns) or "(?!)"


def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])(?=[^\\W\\d])(?:{pattern})(?![a-z])")
