"""The calls that a job needs, and their cost."""

import math
from typing import TYPE_CHECKING

from skinlab.text import counted
from skinlab.views import blocks as b

if TYPE_CHECKING:
    from skinlab.llm.forecast import Forecast

_SHOWN_IN_CENTS_FROM = 0.1
_LEAST_SHOWN = 0.0001


def money(dollars: float) -> str:
    """US dollars. What is unknown or tiny never reads as 0."""
    if math.isnan(dollars):
        return "unknown"
    if dollars == 0 or dollars >= _SHOWN_IN_CENTS_FROM:
        return f"${dollars:,.2f}"
    return f"${max(dollars, _LEAST_SHOWN):.4f}"


def finding(ahead: "Forecast") -> str:
    """One sentence."""
    if not ahead.calls:
        return f"No call is needed for these {counted(ahead.items, 'item')}."
    cost = "the model's price is not known" if math.isnan(ahead.cost) else f"roughly {money(ahead.cost)}"
    tokens = f"about {ahead.input_tokens:,} tokens in and {ahead.output_tokens:,} out"
    return f"{counted(ahead.calls, 'call')} to {ahead.model}, {tokens}: {cost}."


def brief(ahead: "Forecast") -> list[b.Block]:
    """The sentence."""
    return [b.Paragraph(finding(ahead))]


def full(ahead: "Forecast") -> list[b.Block]:
    """There is no more to say."""
    return brief(ahead)
