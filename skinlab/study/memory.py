"""Results that are kept with their study, so that each is worked out once."""

import copy
import dataclasses
import glob
import inspect
from collections.abc import Callable, Collection, Hashable
from fnmatch import fnmatchcase
from functools import wraps
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from skinlab.errors import SkinlabError

if TYPE_CHECKING:
    from skinlab.study.folder import Study

P = ParamSpec("P")
T = TypeVar("T")

EVERY_FILE = ("*",)


class Memory:
    """What has been worked out from a study, each with the files that it rests on."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, tuple[str, ...]]] = {}

    def recall(self, key: Hashable, files: tuple[str, ...], work: Callable[[], T]) -> T:
        """A copy of what is kept under this key, which is worked out if need be."""
        kept = self._kept  # what is begun before another thread's write must not be kept after it
        if key not in kept:
            kept[key] = work(), files
        return cast(T, _detached(kept[key][0]))

    def forget(self, changed: Collection[str]) -> None:
        """Drop all that rests on these files, and every result: those may rest on more than files, such as the date."""
        self._kept = {
            key: (value, files)
            for key, (value, files) in self._kept.copy().items()
            if files != EVERY_FILE and not any(fnmatchcase(file, name) for file in changed for name in files)
        }


def remembered(function: Callable[Concatenate["Study", P], T]) -> Callable[Concatenate["Study", P], T]:
    """Keep a function's result with its study until the study changes. Each caller gets a copy of its own."""
    return read_from(*EVERY_FILE)(function)


def read_from(
    *files: str, own: Callable[[str], list[str]] | None = None
) -> Callable[[Callable[Concatenate["Study", P], T]], Callable[Concatenate["Study", P], T]]:
    """As `remembered`, but kept until one of `files` changes. They may hold a `*`.

    `own` names further files from the function's first argument. A saved label so leaves other sources loaded.
    """

    def decorate(function: Callable[Concatenate["Study", P], T]) -> Callable[Concatenate["Study", P], T]:
        signature = inspect.signature(function)

        @wraps(function)
        def recall(*args: Any, **options: Any) -> T:
            call = signature.bind(*args, **options)
            call.apply_defaults()
            study, *arguments = call.arguments.values()
            if not isinstance(memory := getattr(study, "_memory", None), Memory):
                raise not_a_study(study)
            key = (function, *(tuple(argument) if isinstance(argument, list) else argument for argument in arguments))
            rests_on = (*files, *map(glob.escape, own(arguments[0]))) if own else files
            return memory.recall(key, rests_on, lambda: function(*args, **options))

        return recall

    return decorate


def not_a_study(given: object) -> SkinlabError:
    """The error for something that was passed in a study's place."""
    if isinstance(given, pd.DataFrame):
        return SkinlabError(
            "This needs a study, and was given a DataFrame. Make one from it: sl.study_from(frame, judges=[...])"
        )
    if isinstance(given, str | PurePath):
        return SkinlabError(f"This needs a study, and was given its name. Open it: sl.Study.open({str(given)!r})")
    return SkinlabError(f"This needs a study, and was given a {type(given).__name__}.")


def _detached(kept: Any) -> Any:
    """A copy that can be edited without changing what is kept. No data is copied: pandas does so on the first write."""
    if isinstance(kept, pd.DataFrame | pd.Series):
        return kept.copy(deep=False)
    if isinstance(kept, np.ndarray):
        view = kept.view()
        view.flags.writeable = False
        return view
    if isinstance(kept, dict):
        return {key: _detached(value) for key, value in kept.items()}
    if isinstance(kept, set):
        return set(kept)
    if isinstance(kept, list):
        only_text = all(isinstance(value, str) for value in kept[:1])
        return list(kept) if only_text else [_detached(value) for value in kept]
    if type(kept) is tuple:
        return tuple(map(_detached, kept))
    if dataclasses.is_dataclass(kept) and not isinstance(kept, type):
        twin = copy.copy(kept)
        vars(twin).update(_detached(vars(kept)))
        return twin
    return kept
