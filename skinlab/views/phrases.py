"""Phrases that several views share."""

import math
from collections.abc import Iterable

from skinlab.stats.estimate import Estimate
from skinlab.text import counted, joined, shortened
from skinlab.views.blocks import Interval

MOST_NAMED = 5
SET_NAMES = {"fewshot": "few-shot", "dev": "dev", "test": "test"}
SIMULATED = "These data are simulated."


def kappa_text(kappa: Estimate) -> str:
    """For example "kappa 0.80, 0.69 to 0.88"."""
    if math.isnan(kappa.value):
        return "kappa is undefined"
    interval = Interval(kappa.value, kappa.low, kappa.high)
    if math.isnan(kappa.low):
        return f"kappa {interval.figure}"
    return f"kappa {interval.figure}, {interval.limits}"


def bound(value: float, threshold: float) -> str:
    """A one-sided bound, with a third decimal if two would not tell it from its threshold."""
    decimals = 3 if round(value, 2) == round(threshold, 2) else 2
    return f"{value:z.{decimals}f}"


def named(dimensions: Iterable[str], every: int = 0) -> str:
    """Dimensions inside a sentence; "all 11 dimensions" if there are `every` of them."""
    names = list(dimensions)
    if len(names) == every > 2:
        return f"all {every} dimensions"
    if len(names) > MOST_NAMED:
        return f"{len(names)} of {every} dimensions" if every else f"{len(names)} dimensions"
    if any(name[:1].isdigit() for name in names):
        return f"dimension {names[0]}" if len(names) == 1 else f"dimensions {joined(names)}"
    return joined(name.replace("_", " ") for name in names)


def on_dimensions(dimensions: Iterable[str], every: int) -> str:
    """For example "on redness and dryness"; a study's only dimension needs no name."""
    return "on this question" if every == 1 else f"on {named(dimensions, every)}"


def hours_text(hours: float) -> str:
    """Whole hours, rounded up."""
    return counted(math.ceil(hours), "hour")


def the_judge(name: str) -> str:
    """A judge at the start of a sentence."""
    return "The judge" if name.lower() == "judge" else f"The judge ({shortened(name)})"
