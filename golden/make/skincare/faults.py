"""Faults planted in the runs, so that every lint rule has something to find."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..chance import shuffled
from .catalogue import ACIDS, GRITS, Product
from .scores import reason, truth

GHOST = "P999"
_BAD, _BETTER = "2026Q3-a", "2026Q4-a"


@dataclass(frozen=True)
class Fault:
    """What lint should find. A fault with a dimension replaces that cell; a score of None removes it."""

    run: str
    rule: str
    item: str
    dimension: str = ""
    score: int | None = None
    reason: str = ""


@dataclass(frozen=True)
class _Plan:
    rule: str
    dimension: str
    suits: Callable[[Product], bool]
    score: int | None
    reason: str | None  # None for the scorer's usual words
    runs: tuple[str, ...]


def _scores(dimension: str, score: int) -> Callable[[Product], bool]:
    return lambda product: product.placeholder is None and truth(product, dimension).score == score


def _leads(*leads: str) -> Callable[[Product], bool]:
    return lambda product: product.placeholder is None and product.actives[0] in leads


_PLANS = (
    _Plan("strong_aha_for_redness", "redness", _leads(*ACIDS), 3, None, (_BAD, _BAD, _BAD, "2026Q3-b", _BETTER)),
    _Plan("abrasive_for_redness", "redness", _leads(*GRITS), 3, None, (_BAD, _BAD, "2026Q4-b")),
    _Plan("strong_aha_scored_two", "redness", _leads(*ACIDS), 2, None, (_BAD, _BETTER)),
    _Plan("unknown_for_redness", "redness", lambda product: product.unquantified_acid, 2, None, (_BAD, _BETTER)),
    _Plan("rich_for_oily", "oily", _leads("shea butter"), 3, None, (_BAD, _BAD, _BETTER)),
    _Plan("missing_score", "pores", _scores("pores", 3), None, "", (_BAD,)),
    _Plan("no_usable_list", "dry", lambda product: product.placeholder is not None, 3, "Feels nourishing.", (_BAD,)),
    _Plan("wrong_ingredient", "fine_lines", _leads("bakuchiol"), 3, "Retinol softens fine lines.", (_BAD, _BETTER)),
    _Plan("wrong_percentage", "pores", _leads("niacinamide"), 3, "20% niacinamide refines pores.", (_BAD,)),
    _Plan("ungrounded_one", "dry", _scores("dry", 1), 1, "Too harsh for this skin type.", (_BAD, "2026Q3-b")),
    _Plan("no_reason", "dryness", _scores("dryness", 3), 3, "", (_BAD,)),
    _Plan("two_without_reason", "normal", _scores("normal", 2), 2, "", (_BAD, _BETTER)),
)


def plant(products: list[Product], spared: set[str]) -> list[Fault]:
    """Each fault on a product of its own, outside `spared`."""
    copies = Counter(product.formula for product in products)
    free = shuffled([product for product in products if product.item not in spared], "faults")
    single = [product for product in free if product.status == "active" and copies[product.formula] == 1]
    unsold = [product.item for product in free if product.status != "active"]
    twin = next(product for product in free if copies[product.formula] > 1 and _scores("combination", 3)(product))
    return [
        *_in_cells(single),
        Fault(_BAD, "not_for_sale", unsold[0]),
        Fault(_BAD, "not_for_sale", unsold[1]),
        Fault(_BETTER, "not_for_sale", unsold[2]),
        Fault(_BAD, "not_in_catalogue", GHOST),
        Fault(_BAD, "too_many_fours", "", "normal"),
        *(
            Fault(
                _BAD, "formula_scored_two_ways", product.item, "combination", score, reason(twin, "combination", score)
            )
            for product, score in zip((p for p in products if p.formula == twin.formula), (3, 2), strict=True)
        ),
    ]


def _in_cells(free: list[Product]) -> Iterator[Fault]:
    for plan in _PLANS:
        for run in plan.runs:
            product = next(filter(plan.suits, free))
            free.remove(product)
            words = reason(product, plan.dimension, plan.score or 0) if plan.reason is None else plan.reason
            yield Fault(run, plan.rule, product.item, plan.dimension, plan.score, words)
