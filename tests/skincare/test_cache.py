from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pandas as pd
import pytest

from skinlab.skincare import cache
from skinlab.skincare.routines import Profile
from skinlab.study.folder import Study
from skinlab.study.ratings import Source
from skinlab.workflow import catalogue
from skinlab.workflow.labelling.freezing import freeze


@pytest.fixture
def folder(items, scores, make_study, monkeypatch):
    """A study with one unsafe score, whose screening and findings are in its cache."""
    monkeypatch.setattr(cache, "FEWEST_PRODUCTS", 1)
    scores.loc["peel", "redness"] = ["3", "Smooths."]
    study = make_study(items, scores)
    assert blocked(study.path) == ["peel"]
    return study.path


def blocked(folder):
    return catalogue.lint_run(Study.open(folder)).blocking["item"].unique().tolist()


def test_an_unchanged_catalogue_is_not_screened_again(folder, monkeypatch):
    def results():
        study = Study.open(folder)
        routine = catalogue.recommend(study, Profile("dry", pregnant=True))
        return catalogue.products(study), catalogue.lint_run(study).findings, routine.shortlist

    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "describe", None)
        patch.setattr(catalogue, "find_faults", None)
        kept = results()
    monkeypatch.setattr(cache, "FEWEST_PRODUCTS", 1_000)
    for from_cache, fresh in zip(kept, results(), strict=True):
        pd.testing.assert_frame_equal(from_cache, fresh)


def test_a_changed_catalogue_is(folder):
    items = folder / "items.csv"
    items.write_text(items.read_text().replace("Coco-Glucoside", "Retinol"))
    assert catalogue.products(Study.open(folder)).at["wash", "retinoid"] == "present"
    assert "wash" in blocked(folder)


def test_changed_rules_scores_pages_and_waivers_count(folder, scores):
    with Study.open(folder).editing() as settings:
        settings["skincare"] = {"limits": {"strong_aha_percent": 20}}
    assert blocked(folder) == []
    scores.loc["scrub", "redness"] = ["4", "Smooths."]
    Study.open(folder).add_ratings(Source(name="first", kind="system"), scores.reset_index(), replace=True)
    assert blocked(folder) == ["scrub"]
    Study.open(folder).save("pages.csv", pd.DataFrame({"item": ["sun"], "url": "", "availability": "gone"}))
    assert blocked(folder) == ["scrub", "sun"]
    catalogue.waive(Study.open(folder), "abrasive_for_redness", "scrub", why="Very fine")
    assert blocked(folder) == ["sun"]


def test_a_damaged_or_blocked_cache_only_costs_time(folder):
    (folder / ".cache" / "products.parquet").write_bytes(b"half a file")
    findings = folder / ".cache" / "findings-first.parquet"
    findings.unlink()
    findings.mkdir()
    assert blocked(folder) == ["peel"]


def test_a_frozen_quarter_is_screened_once_and_stays_untouched(folder, monkeypatch):
    frozen = freeze(Study.open(folder), why="Done").path
    assert blocked(frozen) == ["peel"]
    monkeypatch.setattr(catalogue, "describe", None)
    assert blocked(frozen) == ["peel"]
    assert not (frozen / ".cache").exists()


def test_findings_that_are_being_made_elsewhere_are_waited_for(folder, monkeypatch):
    (folder / ".cache" / "findings-first.parquet").unlink()
    begun, calls, find_faults = Event(), [], catalogue.find_faults

    def counted(*arguments):
        calls.append(begun.set())
        return find_faults(*arguments)

    monkeypatch.setattr(catalogue, "find_faults", counted)
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(catalogue.lint_ahead, folder, None)
        assert begun.wait(60)
        assert blocked(folder) == ["peel"]
    assert len(calls) == 1
