"""Hold a run's scores against the hard rules, and turn the findings into a judge's verdicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skinlab.result import Result, for_view
from skinlab.skincare.families import Presence
from skinlab.skincare.names import Names, load_names
from skinlab.skincare.products import as_scores
from skinlab.skincare.reasons import check_reasons
from skinlab.study.spelling import among, name_key, respell

FINDING = ["rule", "severity", "kind", "item", "dimension", "evidence", "waived"]
WAIVED_BY = ["rule", "item", "dimension", "evidence"]  # what a waiver names, beside the product's recipe


class Severity(StrEnum):
    """Whether a finding stops a product."""

    BLOCK = "block"
    WARN = "warn"


class Stake(StrEnum):
    """A finding's kind: someone could be hurt, a fact is wrong, or a score needs calibration."""

    SAFETY = "safety"
    CORRECTNESS = "correctness"
    QUALITY = "quality"


class Rule(NamedTuple):
    """What a finding means. `correction` is the score that the rules judge gives instead, if the rule implies one."""

    severity: Severity
    kind: Stake
    meaning: str
    correction: str = ""
    families: tuple[str, ...] = ()  # those whose matched words set it off


RULES = {
    "strong_aha_for_redness": Rule(
        Severity.BLOCK, Stake.SAFETY, "a strong AHA scored 3 or 4 for redness", "1", ("strong_aha",)
    ),
    "abrasive_for_redness": Rule(
        Severity.BLOCK, Stake.SAFETY, "an abrasive scored 3 or 4 for redness", "1", ("abrasive",)
    ),
    "not_in_catalogue": Rule(Severity.BLOCK, Stake.CORRECTNESS, "scored, but missing from the catalogue"),
    "not_for_sale": Rule(Severity.BLOCK, Stake.CORRECTNESS, "scored, but delisted or not for sale"),
    "page_differs": Rule(Severity.BLOCK, Stake.CORRECTNESS, "the product's page gives another formula"),
    "missing_score": Rule(Severity.BLOCK, Stake.CORRECTNESS, "a score is missing"),
    "off_scale": Rule(Severity.BLOCK, Stake.CORRECTNESS, "a score is not one of 0 to 4"),
    "stale_score": Rule(Severity.BLOCK, Stake.CORRECTNESS, "scored before the product or the rubric changed"),
    "no_usable_list": Rule(Severity.BLOCK, Stake.CORRECTNESS, "a 1, 3 or 4 with no usable ingredient list", "2"),
    "wrong_ingredient": Rule(
        Severity.BLOCK, Stake.CORRECTNESS, "a reason cites an ingredient that the product lacks", "2"
    ),
    "wrong_percentage": Rule(
        Severity.BLOCK, Stake.CORRECTNESS, "a reason cites a percentage that the product does not state", "2"
    ),
    "ungrounded_one": Rule(Severity.BLOCK, Stake.QUALITY, "a 1 whose reason names no ingredient of the formula", "2"),
    "no_reason": Rule(Severity.BLOCK, Stake.QUALITY, "a 3 or 4 with no reason", "2"),
    "strong_aha_scored_two": Rule(
        Severity.WARN, Stake.SAFETY, "a strong AHA scored 2 for redness", "1", ("strong_aha",)
    ),
    "unknown_for_redness": Rule(
        Severity.WARN,
        Stake.SAFETY,
        "scored 2 or more for redness, with an AHA or abrasive in doubt",
        "",
        ("strong_aha", "abrasive"),
    ),
    "two_without_reason": Rule(Severity.WARN, Stake.QUALITY, "a 2 with no reason"),
    "rich_for_oily": Rule(
        Severity.WARN, Stake.QUALITY, "a rich texture scored 3 or 4 for oily skin", "1", ("rich_texture",)
    ),
    "too_many_fours": Rule(Severity.WARN, Stake.QUALITY, "too many 4s on one dimension"),
    "formula_scored_two_ways": Rule(Severity.WARN, Stake.QUALITY, "products with one formula have different scores"),
}
FEWEST_FOURS = 5  # Fewer than this are never too many, however small the catalogue.


@dataclass(frozen=True)
class Lint(Result):
    """`findings` has the columns of FINDING, worst first. `unchecked` lists the scored products with no usable list."""

    run: str
    products: int
    unchecked: list[str]
    lapsed_waivers: int
    findings: pd.DataFrame
    folder: str = for_view("")

    @property
    def blocking(self) -> pd.DataFrame:
        """The findings that block and are not waived."""
        return self.findings[(self.findings["severity"] == Severity.BLOCK) & ~self.findings["waived"]]

    @property
    def summary(self) -> str:
        """The counts, as two sentences."""
        return str(self._view.finding(self))


def lint(
    products: pd.DataFrame,
    scores: pd.DataFrame,
    dimensions: Sequence[str],
    *,
    names: Names | None = None,
    waivers: Iterable[Mapping[str, Any]] = (),
    run: str = "",
    faults: pd.DataFrame | None = None,
) -> Lint:
    """Apply every rule to scores (item, dimension, value, reason) of the products that `describe` gave.

    A waiver names a finding and the product's `recipe`, and holds while both are unchanged. `faults` is the result of
    `find_faults`, if that is at hand.
    """
    if faults is None:
        faults = find_faults(products, scores, dimensions, names or load_names())
    granted = pd.DataFrame(list(waivers), columns=[*WAIVED_BY, "recipe"], dtype="str")
    holding = granted[granted["recipe"] == products["recipe"].reindex(granted["item"], fill_value="").array]
    findings = faults.assign(waived=_among(faults, holding, WAIVED_BY))
    place = ["rule", "item", "dimension"]
    lapsed = granted[_among(granted, findings[~findings["waived"]], place)].drop_duplicates(place)
    given = scores["dimension"].isin(dimensions) & (scores["value"].fillna("") != "")
    scored = pd.Index(scores.loc[given, "item"].unique())
    unusable = products.index[~products["usable"]].intersection(scored, sort=False)
    strays = scored.difference(products.index, sort=False)
    return Lint(
        run=run,
        products=len(products) + len(strays),
        unchecked=[*unusable, *strays],
        lapsed_waivers=len(lapsed),
        findings=findings[FINDING],
    )


def _among(rows: pd.DataFrame, others: pd.DataFrame, columns: list[str]) -> np.ndarray:
    wanted = list(others[columns].itertuples(index=False, name=None))
    return np.asarray(pd.MultiIndex.from_frame(rows[columns]).isin(wanted))


def find_faults(products: pd.DataFrame, scores: pd.DataFrame, dimensions: Sequence[str], names: Names) -> pd.DataFrame:
    """Every finding, worst first, before any waiver."""
    cells = scores.reindex(columns=["item", "dimension", "value", "reason"]).astype("str").fillna("")
    cells = cells.assign(score=as_scores(cells["value"]), stale=scores.get("stale", False)).reset_index(drop=True)
    cells = cells[cells["dimension"].isin(dimensions) & (cells["value"] != "")]
    known = among(cells["item"], products.index)
    strays = cells[~known].drop_duplicates("item").assign(dimension="")
    cells = cells[known]
    found = [
        _found("not_in_catalogue", strays, "it is not in the catalogue"),
        *_of_products(products, cells, dimensions),
        *_of_scores(products, cells),
        *_of_reasons(products, cells, names),
        _too_many_fours(cells, names),
        _scored_two_ways(products, cells),
    ]
    return ranked(pd.concat(found, ignore_index=True), RULES)


def ranked(found: pd.DataFrame, rules: Mapping[str, Rule]) -> pd.DataFrame:
    """Findings with their severity and kind, in the order of `rules`."""
    table = pd.DataFrame(rules.values(), index=pd.Index(rules, name="rule"))[["severity", "kind"]].astype("str")
    return table.reset_index().merge(found, on="rule")


def verdicts(products: pd.DataFrame, scores: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    """A review of each score: rejected where a rule implies another, and no verdict where the list is unusable."""
    cells = scores.loc[among(scores["item"], products.index) & (scores["value"] != ""), ["item", "dimension", "value"]]
    faults = findings.assign(value=findings["rule"].map({name: rule.correction for name, rule in RULES.items()}))
    faults = faults[faults["value"] != ""].sort_values("value", kind="stable").drop_duplicates(["item", "dimension"])
    reviews = cells.rename(columns={"value": "reviewed"}).merge(faults, on=["item", "dimension"], how="left")
    rejected = reviews["value"].notna() & (reviews["value"] != reviews["reviewed"])
    unsure = ~rejected & ~products["usable"].loc[reviews["item"]].to_numpy()
    meanings = reviews["rule"].map({name: rule.meaning for name, rule in RULES.items()})
    return reviews[["item", "dimension", "reviewed"]].assign(
        verdict=np.select([rejected, unsure], ["reject", ""], "accept"),
        value=reviews["value"].where(rejected, ""),
        reason=meanings.where(rejected, np.where(unsure, "there is no usable ingredient list", "")),
        evidence=reviews["evidence"].where(rejected, ""),
        status=np.where(unsure, "abstain", "ok"),
    )


def _found(rule: str, rows: pd.DataFrame, evidence: object) -> pd.DataFrame:
    return rows[["item", "dimension"]].assign(rule=rule, evidence=evidence).astype("str")


def _of_products(products: pd.DataFrame, cells: pd.DataFrame, dimensions: Sequence[str]) -> Iterator[pd.DataFrame]:
    whole = products[["not_for_sale", "page_differs"]].assign(item=products.index, dimension="")
    given = np.zeros((len(products), len(dimensions)), dtype=bool)
    given[products.index.get_indexer(cells["item"]), pd.Index(dimensions).get_indexer(cells["dimension"])] = True
    scored = given.sum(axis=1) > 0
    for rule in ("not_for_sale", "page_differs"):
        rows = whole[scored & (whole[rule] != "")]
        yield _found(rule, rows, rows[rule])
    yield _found("missing_score", whole[~scored & (whole["not_for_sale"] == "")], "it has no score at all")
    at, on = np.nonzero(~given & scored[:, None])
    gaps = pd.DataFrame({"item": products.index[at], "dimension": np.array(dimensions)[on]})
    yield _found("missing_score", gaps, "it has no score on this dimension")
    stale = cells[cells["stale"]].groupby("item", as_index=False).size().assign(dimension="")
    yield _found("stale_score", stale, stale["size"].astype("str") + " of its scores are stale")


def _of_scores(products: pd.DataFrame, cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    at = products.index.get_indexer(cells["item"])
    score = cells["score"]
    dimension = respell(cells["dimension"], name_key)
    redness = dimension == "redness"
    usable = products["usable"].to_numpy()[at]
    unreasoned = ~cells["reason"].str.contains(r"[^\s.\-?]") | cells["reason"].str.lower().isin(["n/a", "na", "none"])

    def found(rule: str, where: pd.Series, why: str) -> pd.DataFrame:
        rows = cells[where]
        detail = products[why].array[at[where]] if why in products else why
        return _found(rule, rows, "scored " + rows["value"] + "; " + pd.Series(detail, index=rows.index, dtype="str"))

    def has(family: str, state: Presence) -> Any:
        return (products[family] == state).to_numpy()[at]

    yield found("off_scale", score.isna(), "the scale is 0 to 4")
    yield found(
        "strong_aha_for_redness", redness & (score >= 3) & has("strong_aha", Presence.PRESENT), "strong_aha_why"
    )
    yield found("strong_aha_scored_two", redness & (score == 2) & has("strong_aha", Presence.PRESENT), "strong_aha_why")
    yield found("abrasive_for_redness", redness & (score >= 3) & has("abrasive", Presence.PRESENT), "abrasive_why")
    for family in ("strong_aha", "abrasive"):
        yield found(
            "unknown_for_redness", redness & (score >= 2) & usable & has(family, Presence.UNKNOWN), f"{family}_why"
        )
    yield found(
        "rich_for_oily",
        (dimension == "oily") & (score >= 3) & has("rich_texture", Presence.PRESENT),
        "rich_texture_why",
    )
    yield found("no_usable_list", score.isin([1, 3, 4]) & ~usable, "the ingredient list is missing or incomplete")
    yield found("no_reason", (score >= 3) & unreasoned, "no reason is given")
    yield found("two_without_reason", (score == 2) & unreasoned, "no reason is given")


def _of_reasons(products: pd.DataFrame, cells: pd.DataFrame, names: Names) -> Iterator[pd.DataFrame]:
    usable = products["usable"].to_numpy()[products.index.get_indexer(cells["item"])]
    cells = cells[usable & ((cells["reason"] != "") | (cells["score"] == 1))]
    cells = cells.join(check_reasons(cells, products, names))
    yield _found("ungrounded_one", cells[~cells["grounded"]], "scored 1; the reason names nothing in the formula")
    for rule, column in (("wrong_ingredient", "ingredients"), ("wrong_percentage", "figures")):
        rows = cells[cells[column] != ""]
        yield _found(rule, rows, "the reason cites " + rows[column] + ", which the product does not declare")


def _too_many_fours(cells: pd.DataFrame, names: Names) -> pd.DataFrame:
    tops = (cells["score"] == 4).groupby(cells["dimension"]).agg(["sum", "size"]).reset_index()
    tops = tops[(tops["sum"] >= FEWEST_FOURS) & (tops["sum"] > names.limits["top_share"] * tops["size"])]
    shares = [f"{fours:,} of {size:,} products have a 4" for fours, size in tops[["sum", "size"]].to_numpy()]
    return _found("too_many_fours", tops.assign(item=""), shares)


def _scored_two_ways(products: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    shared = products["recipe"][products["usable"] & products["recipe"].duplicated(keep=False)]
    twins = cells[among(cells["item"], shared.index) & cells["score"].notna()]
    twins = twins.assign(recipe=shared.loc[twins["item"]].array)
    by_cell = twins.groupby(["recipe", "dimension"])["score"]
    lowest = by_cell.transform("idxmin")
    highest = by_cell.transform("idxmax")
    split = twins[lowest != highest]
    counterpart = lowest.where(twins["score"] > by_cell.transform("min"), highest)
    other = cells.loc[counterpart[split.index]].set_axis(split.index)
    evidence = "scored " + split["value"] + "; " + other["item"] + " has the same formula and scored " + other["value"]
    return _found("formula_scored_two_ways", split, evidence)
