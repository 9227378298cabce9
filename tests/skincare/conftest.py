import pandas as pd
import pytest

from skinlab.skincare.products import CONCERNS, SKIN_TYPES
from skinlab.study.folder import Study
from skinlab.study.ratings import Source

BASE = "Aqua, Glycerin, Squalane, Sodium Hyaluronate, Cetyl Alcohol, Phenoxyethanol"
PRODUCTS = {
    "wash": ("Soft Wash", "Cleanser", f"{BASE}, Coco-Glucoside"),
    "cream": ("Plain Cream", "Moisturizer", BASE),
    "butter": ("Night Butter", "Moisturizer", "Aqua, Butyrospermum Parkii (Shea) Butter, Parfum, Tocopherol"),
    "sun": ("Daily Fluid SPF 30", "Sun protect", f"{BASE}, Zinc Oxide"),
    "peel": ("Glycolic 10% Peel", "exfoliant", "Aqua, Glycolic Acid, Niacinamide 2%, Glycerin"),
    "toner": ("Fresh Toner", "toner", "Aqua, Urea, Betaine, Glycerin, Allantoin, Lactic Acid, Phenoxyethanol"),
    "scrub": ("Nut Scrub", "exfoliant", f"{BASE}, Walnut Shell Powder"),
    "retinol": ("Night Serum", "Treatment", f"{BASE}, Retinol 0.5%"),
    "peroxide": ("Spot Gel", "Treatment", "Benzoyl Peroxide 2.5%, Aqua, Carbomer"),
    "mystery": ("Retinol Mask", "Face Mask", "No Info"),
}


@pytest.fixture
def items():
    return pd.DataFrame(
        PRODUCTS.values(), index=pd.Index(PRODUCTS, name="item"), columns=["name", "category", "ingredients"]
    )


@pytest.fixture
def scores():
    """A run with no fault, indexed by (item, dimension)."""
    rows = [(item, skin, "2", "Fine for its category.") for item in PRODUCTS for skin in SKIN_TYPES]
    rows += [(item, concern, "0", "") for item in PRODUCTS for concern in CONCERNS]
    frame = pd.DataFrame(rows, columns=["item", "dimension", "value", "reason"])
    return frame.set_index(["item", "dimension"]).sort_index()


@pytest.fixture
def make_study(tmp_path):
    def make(items, scores):
        rubric = "".join(
            f"[dimensions.{name}]\nvalues = [0, 1, 2, 3, 4]\nordered = true\n" for name in SKIN_TYPES + CONCERNS
        )
        head = 'format = 1\nrules = "skincare"\nshown = ["name", "ingredients"]\n[current]\nrun = "first"\n'
        (tmp_path / "study.toml").write_text(head + rubric)
        study = Study.open(tmp_path)
        study.save("items.csv", items.assign(group=""))
        for name in ("first", "second"):
            study.add_ratings(Source(name=name, kind="system"), scores.reset_index())
        return study

    return make
