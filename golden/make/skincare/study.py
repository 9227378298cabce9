"""Two quarters in the life of the skincare study."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from skinlab.skincare.lint import RULES
from skinlab.study.folder import MANIFEST, Study
from skinlab.study.table import to_csv

from .. import records
from ..chance import chance, shuffled
from ..records import Model, Row, add, add_model, at
from . import catalogue, reviewers
from .catalogue import Product
from .faults import GHOST, Fault, plant
from .reviewers import Reviewer, reviewed
from .scores import DIMENSIONS, VAGUE, reason, scored, truth

Cell = tuple[str, str]
Scores = dict[Cell, int]

SCORER = Model("simulated-small", 2400, 2300, 520, 0.3, 2.5)
JUDGE = Model("simulated-large", 5200, 4800, 700, 1.25, 10)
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


def write(folder: Path) -> None:
    """Write the study, and beside it the list of what lint should find in it."""
    products = {product.item: product for product in catalogue.invent()}
    cast, study = _cast(products), records.start(folder, Path(__file__).with_name("settings.toml"))
    settings = study.text("study.toml")
    with study.writing():
        before = _third_quarter(study, products, cast)
    _freeze(study, "2026-09-30", "The quarter is closed. The run was not published.")
    products |= {item: catalogue.reformulated(products[item]) for item in cast.reformulated}
    with study.writing():
        study.save("study.toml", settings)
        _fourth_quarter(study, products, cast, before)
    stale = [Fault(run, "stale_score", item) for run in ("2026Q3-a", "2026Q3-b") for item in cast.reformulated]
    planted = sorted((f.run, f.rule, RULES[f.rule].meaning, f.item, f.dimension) for f in [*cast.faults, *stale])
    table = pd.DataFrame(planted, columns=["run", "rule", "meaning", "item", "dimension"])
    folder.with_name("skincare-planted.csv").write_bytes(to_csv(table))


def _cast(products: dict[str, Product]) -> Cast:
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


def _third_quarter(study: Study, products: dict[str, Product], cast: Cast) -> Scores:
    with study.editing() as settings:
        settings["current"].update(quarter="2026Q3", run="2026Q3-a", baseline="", judge="judge-v1")
    study.save("items.csv", catalogue.items(list(products.values())))
    study.save("split.csv", cast.split)
    anchors = [_rating(products[item], dimension, score) for (item, dimension), score in sorted(cast.anchors.items())]
    add(study, "anchors", "anchor", "2026-07-01", anchors)
    _run(study, "2026Q3-b", "2026-07-06", products, cast, sloppiness=1.6)
    scores = _run(study, "2026Q3-a", "2026-07-07", products, cast, sloppiness=1.6)
    _people(study, "", "2026-07-20", "2026Q3-a", products, cast, scores, scores)
    _judge(study, reviewers.JUDGE_V1, "2026-08-10", "2026Q3-a", products, scores, cast.part("dev", "test"), [])
    return scores


def _fourth_quarter(study: Study, products: dict[str, Product], cast: Cast, before: Scores) -> None:
    run, examples, dev = "2026Q4-a", cast.part("fewshot"), cast.part("dev")
    study.save("items.csv", catalogue.items(list(products.values())))
    _run(study, "2026Q4-b", "2026-10-05", products, cast, sloppiness=1)
    scores = _run(study, run, "2026-10-06", products, cast, sloppiness=1)
    changed = {
        cell: score for cell, score in scores.items() if before.get(cell) != score or cell[0] in cast.reformulated
    }
    _people(study, "-2026Q4", "2026-10-19", run, products, cast, scores, changed)
    others = sorted({item for item, _ in scores} - set(examples))
    _judge(study, reviewers.JUDGE_V2, "2026-11-02", run, products, scores, dev, examples[:4])
    _judge(study, reviewers.JUDGE_V3, "2026-11-16", run, products, scores, others, examples[:10])
    _judge(study, reviewers.JUDGE_V3, "2026-11-17", run, products, scores, dev, examples[:10], suffix="-repeat")


def _rating(product: Product, dimension: str, score: int) -> Row:
    return {
        "item": product.item,
        "dimension": dimension,
        "value": str(score),
        "reason": reason(product, dimension, score),
    }


def _run(study: Study, run: str, day: str, products: dict[str, Product], cast: Cast, *, sloppiness: float) -> Scores:
    faults = [fault for fault in cast.faults if fault.run == run]
    rules = {(fault.rule, fault.item) for fault in faults}
    scores = {
        (item, dimension): scored(product, dimension, study.quarter, run, sloppiness)
        for item, product in products.items()
        if product.status == "active" or ("not_for_sale", item) in rules
        for dimension in DIMENSIONS
    }
    if ("too_many_fours", "") in rules:
        good = [cell for cell, score in scores.items() if cell[1] == "normal" and score == 3]
        scores |= {cell: 4 for cell in good if chance("gush", products[cell[0]].formula) < 0.2}
    scores |= {cell: truth(products[cell[0]], cell[1]).score for cell in cast.anchors}
    if run == "2026Q3-a":
        harms = [cell for cell, score in cast.anchors.items() if score == 1 and not products[cell[0]].harsh]
        scores[next(cell for cell in harms if cell[1] == "redness")] = 3
        scores[next(cell for cell in harms if cell[1] == "dry")] = 2
    rows = {cell: _rating(products[cell[0]], cell[1], score) for cell, score in scores.items()}
    for fault in faults:
        if (cell := (fault.item, fault.dimension)) not in rows:
            continue
        if fault.score is None:
            del rows[cell], scores[cell]
        else:
            rows[cell] |= {"value": str(fault.score), "reason": fault.reason}
            scores[cell] = fault.score
    if ("not_in_catalogue", GHOST) in rules:
        rows |= {(GHOST, name): _rating(products["P001"], name, 2) | {"item": GHOST} for name in DIMENSIONS}
    add_model(study, run, "system", day, list(rows.values()), SCORER, prompt=study.quarter)
    return scores


def _reviews(
    who: Reviewer, sitting: str, products: dict[str, Product], scores: Scores, items: Iterable[str]
) -> list[Row]:
    cells = [(item, name) for item in sorted(items) for name in DIMENSIONS if (item, name) in scores]
    return [reviewed(who, products[item], name, scores[item, name], sitting) for item, name in cells]


def _people(
    study: Study, suffix: str, day: str, run: str, products: dict[str, Product], cast: Cast, scores: Scores, due: Scores
) -> None:
    """Everyone reviews the cells that are `due`; the chemist also does all of the re-label sample."""
    again = {cell: score for cell, score in scores.items() if cell[0] in cast.relabelled}
    for who, cells, items in (
        (reviewers.CHEMIST, due | again, list(cast.split["item"])),
        (reviewers.DERMATOLOGIST, due, cast.panel),
        (reviewers.CONSUMER, due, cast.panel),
    ):
        rows = _reviews(who, study.quarter, products, cells, items)
        add(study, who.name + suffix, "human", day, rows, rater=who.name, run=run)


def _judge(
    study: Study,
    judge: Reviewer,
    day: str,
    run: str,
    products: dict[str, Product],
    scores: Scores,
    items: list[str],
    examples: list[str],
    *,
    suffix: str = "",
) -> None:
    name = judge.name + suffix
    failed = shuffled(items, "failed", name)[: len(items) // 80]
    error = {"status": "error", "reason": "The reply was cut off."}
    rows = [
        {key: row[key] for key in ("item", "dimension", "reviewed")} | error if row["item"] in failed else row
        for row in _reviews(judge, name, products, scores, items)
    ]
    about = {"rater": judge.name, "run": run, "examples": tuple(examples)}
    details = {"instructions": judge.instructions}
    add_model(study, name, "judge", day, rows, JUDGE, prompt=judge.instructions, details=details, **about)


def _freeze(study: Study, day: str, why: str) -> None:
    study.record("freeze", who="analyst", why=why, when=at(day), quarter=study.quarter)
    copy = study.path / "quarters" / study.quarter
    shutil.copytree(study.path, copy, ignore=shutil.ignore_patterns("quarters"))
    manifest = {"quarter": study.quarter, "who": "analyst", "when": at(day), "why": why, "files": study.store.hashes()}
    (copy / MANIFEST).write_bytes(json.dumps(manifest, indent=2).encode() + b"\n")
