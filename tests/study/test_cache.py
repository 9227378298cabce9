import pandas as pd
import pytest

import skinlab as sl
from skinlab.study import stored


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A copy of invoices, in which every file counts as large."""
    study = sl.init(tmp_path / "study", "invoices").study
    monkeypatch.setattr(stored, "LARGE_FILE", 1)
    return study.path


def rows(path, quarter=None):
    return sl.Study.open(path, quarter=quarter).ratings("improved")


def test_an_unchanged_file_is_not_parsed_again(path, monkeypatch):
    first = rows(path)
    monkeypatch.setattr(stored, "read_table", None)
    pd.testing.assert_frame_equal(rows(path), first)


def test_an_edit_by_hand_is_seen(path):
    assert "tax_review" in set(rows(path)["value"])
    file = path / "ratings" / "improved.csv"
    file.write_bytes(file.read_bytes().replace(b",tax_review,", b",fraud_check,"))
    assert "tax_review" not in set(rows(path)["value"])


def test_a_damaged_cache_only_costs_time(path):
    first = rows(path)
    for file in (path / ".cache").glob("*.parquet"):
        file.write_bytes(file.read_bytes()[:-9])
    pd.testing.assert_frame_equal(rows(path), first)


def test_nothing_is_written_in_a_frozen_quarter_or_a_bundled_study(path):
    frozen = sl.freeze(sl.Study.open(path), why="Done").path
    pd.testing.assert_frame_equal(rows(path, frozen.name), rows("invoices"))
    assert not (frozen / ".cache").exists()
    assert not (sl.Study.open("invoices").path / ".cache").exists()
