"""Which products are sampled, shown to the panel, anchored, reformulated or given a fault."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from .. import records
from ..chance import shuffled
from .catalogue import Product
from .faults import Fault, plant
from .scores import DIMENSIONS, VAGUE, truth

Cell = tuple[str, str]
Scores = dict[Cell, int]

HARSH = "strong acid or abrasive"
QUOTAS = {
    HARSH: 30,
    **{"cleanser": 24, "toner": 20, "serum": 32, "exfoliant": 10},
    **{"moisturiser": 30, "eye_care": 18, "mask": 16, "sunscreen": 20},
}
_TURNS = ["fewshot", *["dev", "test"] * 4, "dev", "fewshot", *["test", "dev"] * 4, "test"]


@dataclass(frozen=True)
class Cast:
    """Which products play which role."""

    split: pd.DataFrame
    panel: list[str]
    relabelled: list[str]
    reformulated: list[str]
    anchors: Scores
    faults: list[Fault]

    def part(self, *parts: str) -> list[str]:
        """The items of these parts."""
        return list(self.split["item"][self.split["part"].isin(parts)])


def choose(products: dict[str, Product]) -> Cast:
    """Draw the sample, and hand out the other roles."""
    on_sale = [product for product in products.values() if product.status == "active"]
    stratum = {product.item: HARSH if product.harsh else product.category for product in on_sale}
    one_a_formula = list({product.formula: product for product in shuffled(on_sale, "sample")}.values())
    drawn = {name: [p.item for p in one_a_formula if stratum[p.item] == name][:quota] for name, quota in QUOTAS.items()}
    split = records.split(drawn, Counter(stratum.values()), _TURNS, "2026Q3")
    measured = shuffled(split["item"][split["part"] != "fewshot"], "panel")
    copies = Counter(product.formula for product in products.values())
    plain = [p.item for p in one_a_formula if copies[p.formula] == 1 and p.placeholder is None]
    outside = [item for item in plain if item not in set(split["item"])]
    anchors = _anchors([products[item] for item in outside[:100]])
    unscented = [item for item in plain if "fragrance" not in products[item].actives]
    changed = [
        item
        for pool, count in ((measured[48:], 5), (outside[:100], 1), (outside[100:], 3))
        for item in [item for item in pool if item in unscented][:count]
    ]
    return Cast(
        split=split,
        panel=sorted(measured[:50]),
        relabelled=sorted(measured[-30:]),
        reformulated=sorted(changed),
        anchors=anchors,
        faults=plant(list(products.values()), {*outside[:100], *changed, *split["item"]}),
    )


def _anchors(products: list[Product]) -> Scores:
    """One cell a product that nobody would dispute: a harm or a proven strength, if it has one."""
    anchors = {}
    for product in products:
        clear = shuffled([name for name in DIMENSIONS if name != VAGUE], "anchor", product.item)
        dimension = min(clear, key=lambda name: (1, 4, 3, 0, 2).index(truth(product, name).score))
        anchors[product.item, dimension] = truth(product, dimension).score
    return anchors
