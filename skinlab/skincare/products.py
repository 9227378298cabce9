"""What the rules know of each product: its screening, category, SPF, and whether it is for sale."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from skinlab.skincare.families import FAMILIES
from skinlab.skincare.names import Names, load_names
from skinlab.skincare.screening import catalogue_fields, screen
from skinlab.skincare.wording import fold
from skinlab.study.settings import digest
from skinlab.study.spelling import positions_in, respell

SKIN_TYPES = ("dry", "oily", "combination", "normal")
CONCERNS = ("dryness", "redness", "blemishes", "fine_lines", "dullness", "uneven_tone", "pores")
PAGE_COLUMNS = ["item", "url", "availability", "ingredients", "detail", "recipe", "checked"]


class Availability(StrEnum):
    """What a product's page says of its stock, best first."""

    IN_STOCK = "in_stock"
    OUT_OF_STOCK = "out_of_stock"
    GONE = "gone"
    UNKNOWN = "unknown"


class Formula(StrEnum):
    """How the ingredients on a product's page compare with the catalogue's."""

    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"


UNAVAILABLE = (Availability.GONE, Availability.OUT_OF_STOCK)


def describe(items: pd.DataFrame, *, names: Names | None = None) -> pd.DataFrame:
    """One row a product, on the index of `items`: the columns of `screen`, and the facts that lint and routines need.

    `category` is one of the eight, or `other`. `spf` is the declared figure, or 0. `recipe` changes with the formula
    or a hazard. `not_for_sale` and `page_differs` say why, or are empty.
    """
    names = names or load_names()
    fields = catalogue_fields(items)
    products = screen(fields, names=names)
    categories = respell(fields["category"], lambda category: _category(category, names))
    unnamed = fields["category"] == ""
    categories[unnamed] = respell(fields.loc[unnamed, "name"], lambda name: _category(name, names))
    spf = fields["spf"].str.extract(r"(\d{1,3})")[0].fillna(fields["name"].str.extract(r"(?i)\bspf[ -]?(\d{1,3})")[0])
    recipes = products[["formula", "aha_percent", *FAMILIES]].astype("str")
    recipes["formula"] = recipes["formula"].where(products["usable"], products["text"])
    return products.assign(
        **fields[["brand", "texture", "price", "url"]],
        category=categories,
        spf=pd.to_numeric(spf, errors="coerce").fillna(0).astype(int),
        recipe=[digest(*row) for row in recipes.to_numpy()],
        not_for_sale=respell(fields["status"], lambda status: _not_for_sale(status, names)),
        page_differs="",
    )


def with_pages(products: pd.DataFrame, pages: pd.DataFrame) -> pd.DataFrame:
    """The described products, with what a check of their pages found against them."""
    if pages.empty:
        return products
    page = pages.drop_duplicates("item", keep="last").set_index("item").reindex(products.index, fill_value="")
    same_page = page["url"] == products["url"]
    unavailable = same_page & page["availability"].isin(UNAVAILABLE) & (products["not_for_sale"] == "")
    differs = same_page & (page["ingredients"] == Formula.DIFFERENT) & (page["recipe"] == products["recipe"])
    why_not = "its page shows it " + page["availability"].str.replace("_", " ")
    return products.assign(
        not_for_sale=products["not_for_sale"].mask(unavailable, why_not),
        page_differs=page["detail"].where(differs, ""),
    )


def score_table(scores: pd.DataFrame, products: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    """Long scores as products x dimensions, with NaN for whatever is not a score from 0 to 4."""
    numbers = scores.assign(value=as_scores(scores["value"])).groupby(["item", "dimension"])["value"].first()
    return numbers.unstack().reindex(index=products.index, columns=dimensions).astype(float)


def as_scores(values: pd.Series) -> pd.Series:
    """Values as numbers, with NaN for whatever is not on the scale."""
    scores = {text: n for n in range(5) for text in (f"{n}", f"{n}.0")}
    return pd.Series(np.array([*scores.values(), np.nan])[positions_in(values, scores)], index=values.index)


def _category(text: str, names: Names) -> str:
    folded = fold(text)
    return next((category for category, pattern in names.categories.items() if pattern.search(folded)), "other")


def _not_for_sale(status: str, names: Names) -> str:
    """A status that is not known to mean "for sale" does not count as that."""
    words = re.sub(r"https?://schema.org/", "", fold(status)).replace("_", " ")
    return "" if not words or names.products["for_sale"].fullmatch(words) else f'its status is "{status}"'
