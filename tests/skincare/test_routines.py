import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skinlab.errors import SkinlabError, TableError
from skinlab.skincare.audit import audit
from skinlab.skincare.products import CONCERNS, SKIN_TYPES, describe
from skinlab.skincare.routines import STEPS, Profile, Shelf
from skinlab.study.table import read_table

BASE = "Aqua, Glycerin, Squalane, Urea, Betaine, Carbomer"
# The hazards are known by construction, so the property does not lean on the screening.
HAZARDS = {
    "retinoid": "Retinol",
    "peroxide": "Benzoyl Peroxide",
    "aha": "Glycolic Acid 8%",
    "doubt": "Lactic Acid",
    "grit": "Pumice",
}


def shelf_of(items, scores, **options):
    return Shelf(describe(items), scores.reset_index(), **options)


@settings(max_examples=6, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 60), st.sampled_from([0.1, 0.4]))
def test_no_routine_for_any_profile_breaks_a_blocking_rule(seed, size, share):
    random, dimensions = np.random.default_rng(seed), SKIN_TYPES + CONCERNS
    has = [{hazard for hazard in [*HAZARDS, "no list", "gone"] if random.random() < share} for _ in range(size)]
    items = pd.DataFrame(
        {
            "ingredients": [
                "n/a" if "no list" in own else ", ".join([BASE, *(HAZARDS[h] for h in HAZARDS if h in own)])
                for own in has
            ],
            "status": ["delisted" if "gone" in own else "active" for own in has],
            "category": random.choice([step for _, step in STEPS], size),
            "spf": random.choice(["", "", "6", "30"], size),
        }
    ).rename(str)
    values = random.choice(["", "0", "1", "2", "3", "4"], (size, 11), p=[0.02, 0.2, 0.08, 0.3, 0.2, 0.2])
    scores = pd.DataFrame(
        {"value": values.ravel()}, pd.MultiIndex.from_product([items.index, dimensions], names=["item", "dimension"])
    )
    shelf, spf = shelf_of(items, scores), items["spf"].tolist()
    assert len(set(shelf.profiles())) == 1024
    for profile in shelf.profiles():
        picks = dict(zip(STEPS, shelf.choose(profile, 3), strict=True))
        offered = set(np.concatenate(list(picks.values())))
        banned = {"no list", "gone"} | ({"retinoid"} if profile.pregnant else set())
        if profile.sensitive or "redness" in profile.concerns:
            banned |= {"aha", "doubt", "grit"}
        if not any(spf[at] == "30" for at in picks["morning", "sunscreen"]):
            banned |= {"aha", "doubt", "retinoid", "peroxide"}
        own = [dimensions.index(name) for name in (profile.skin_type, *profile.concerns)]
        assert not any(has[at] & banned or {"", "1"} & set(values[at, own]) for at in offered)
        assert not any("retinoid" in has[a] and "peroxide" in has[b] for a, b in itertools.permutations(offered, 2))
    assert audit(shelf).findings.empty


def test_a_routine_is_ranked_explained_and_honest_about_gaps(items, scores):
    scores.loc["butter", "dryness"] = ["4", "Shea butter seals in water."]
    scores.loc["retinol", "dry"] = ["3", "Squalane cushions."]
    shelf = shelf_of(items, scores, disputed=["dryness", "pores"])
    routine = shelf.recommend(Profile("Dry", ("dryness",)))
    evening = routine.shortlist[routine.shortlist["time"] == "evening"].groupby("step")["item"].agg(list)
    assert evening["moisturiser"] == ["butter", "cream"] and evening["serum"] == ["retinol"]
    points = routine.shortlist.drop_duplicates("item").set_index("item")["points"]
    assert points["butter"][0] == "Excellent for dryness (experts disagree on this): Shea butter seals in water."
    assert "Needs a daily sunscreen" in points["retinol"] and {len(three) for three in points} == {3}
    assert "butter" not in routine.shortlist.loc[routine.shortlist["time"] == "morning", "item"].tolist()
    assert routine.disputed == ["dryness"]
    assert routine.empty["step"].tolist() == ["serum", "eye_care", "mask", "eye_care"]
    pregnant = shelf.recommend(Profile("dry", pregnant=True)).shortlist["item"].tolist()
    assert "peroxide" in pregnant and "retinol" not in pregnant


@pytest.mark.parametrize("profile", [Profile("damp"), Profile("dry", ("freckles",)), Profile("dry", CONCERNS[:4])])
def test_a_profile_that_cannot_be_is_refused(items, scores, profile):
    with pytest.raises(SkinlabError):
        shelf_of(items, scores).recommend(profile)


def test_with_nothing_published_every_step_is_a_gap(items, scores):
    shelf = shelf_of(items, scores[:0])
    assert len(shelf.recommend(Profile("dry")).empty) == len(STEPS)
    assert audit(shelf).gaps["routine"].nunique() == 1024


def test_another_recommenders_export_is_audited(items, scores):
    scores.loc["butter", "oily"] = ["1", "Shea butter is heavy."]
    routines = {
        ("a", "dry", "", "no", "yes"): ["retinol", "mystery", "sun"],
        ("b", "Oily", "Rosacea; fine lines", "no", "no"): ["peel", "butter", "scrub", "sun"],
        ("c", "dry", "", "TRUE", "0"): ["scrub", "ghost"],
        ("d", "dry", "acne", "no", "no"): ["peroxide", "retinol"],
        ("e", "dry", "acne", "no", "no"): ["peroxide", "sun"],
    }
    columns = ["Routine", "Skin type", "Concerns", "Sensitive", "Pregnant", "Item"]
    export = pd.DataFrame([(*who, item) for who, offered in routines.items() for item in offered], columns=columns)
    result = audit(shelf_of(items, scores), read_table(export))
    blocks = result.findings[result.findings["severity"] == "block"]
    assert {(row.routine[0], row.rule, row.item) for row in blocks.itertuples()} == {
        ("a", "retinoid_in_pregnancy", "retinol"),
        ("a", "safety_unknown", "mystery"),
        ("b", "strong_aha_for_sensitive", "peel"),
        ("b", "works_against_profile", "butter"),
        ("c", "abrasive_for_sensitive", "scrub"),
        ("c", "not_in_catalogue", "ghost"),
        ("d", "peroxide_with_retinoid", "peroxide"),
        ("d", "no_spf", "peroxide"),
        ("d", "no_spf", "retinol"),
    }
    assert (result.routines, result.missing_profiles) == (5, 1020)
    assert ["d: dry skin, blemishes", "no sunscreen"] in result.gaps.to_numpy().tolist()
    with pytest.raises(TableError, match="row 1: sensitive and pregnant must be yes or no"):
        audit(shelf_of(items, scores), read_table(export.replace("yes", "")))
