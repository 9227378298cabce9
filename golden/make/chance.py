"""Random draws that depend only on the seed and on what they are about, so changing one story moves no other."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import TypeVar

SEED = 1

T = TypeVar("T")


def chance(*about: object) -> float:
    """A number between 0 and 1."""
    hashed = hashlib.blake2b(repr((SEED, about)).encode(), digest_size=6).digest()
    return (int.from_bytes(hashed) + 0.5) / 2**48


def pick(options: Sequence[T], *about: object) -> T:
    """One of the options."""
    return options[int(chance(*about) * len(options))]


def shuffled(options: Iterable[T], *about: object) -> list[T]:
    """The options in a random order."""
    return [option for _, option in sorted(enumerate(options), key=lambda entry: chance(entry[0], *about))]


def around(median: float, spread: float, *about: object) -> int:
    """A whole number from a log-normal distribution."""
    return round(median * math.exp(spread * NormalDist().inv_cdf(chance(*about))))
