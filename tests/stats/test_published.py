"""Figures that others published; docs/reference/validation.md gives the credit."""

import numpy as np
import pandas as pd
import pytest

import skinlab.stats as sl

EMPATHY_SCALES = {"empathy-epitome.csv": range(3), "empathy-perceived-empathy.csv": range(1, 8)}


@pytest.fixture(scope="module")
def labels(reference_data):
    """Each file of labels, with a row for each cell and a column for each rater."""
    frames = {}
    for path in (reference_data / "labels").glob("*.csv"):
        if not path.name.startswith(("expected", "llmbar")):  # LLMBar has two verdicts on a cell
            long = pd.read_csv(path, dtype={"item": str, "rater": str})
            cell = [name for name in ("dimension", "item") if name in long]
            frames[path.name] = long.pivot(index=cell, columns="rater", values="value")
    return frames


def people(frame):
    return frame[[name for name in frame if name.startswith(("e", "student", "author")) or name.isdigit()]]


def pairs(table):
    table = np.asarray(table)
    return np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(table))


def test_textbook_tables(reference_data):
    def read(name):
        return pd.read_csv(reference_data / "textbook" / f"{name}.csv", index_col=0)

    found = {("fleiss1971_diagnoses", "fleiss_kappa"): sl.fleiss(read("fleiss1971_diagnoses"))}
    units = read("krippendorff_4x12")
    for level in ("nominal", "ordinal", "interval"):
        found["krippendorff_4x12", f"alpha_{level}"] = sl.alpha(units, level=level)
    found["krippendorff_4x12", "fleiss_kappa"] = sl.fleiss(units)
    found["krippendorff_4x12", "ac1"] = sl.ac1(units)
    cohen = read("cohen1968").reset_index()
    rows = cohen.loc[cohen.index.repeat(cohen["count"])].reset_index()
    costs = cohen.pivot(index="judge_a", columns="judge_b", values="disagreement_weight")
    found["cohen1968", "kappa"] = sl.kappa(rows.judge_a, rows.judge_b)
    found["cohen1968", "weighted_kappa"] = sl.kappa(rows.judge_a, rows.judge_b, scale=costs.index, weights=costs)
    for name, counts in read("feinstein_cicchetti1990").iterrows():
        found["feinstein_cicchetti1990", f"kappa_{name}"] = sl.kappa(*pairs(counts.to_numpy().reshape(2, 2)))
    abstractors = pairs(read("gwet_cont3x3abstractors"))
    found["gwet_cont3x3abstractors", "cohen"] = sl.kappa(*abstractors)
    found["gwet_cont3x3abstractors", "ac1"] = sl.ac1(np.column_stack(abstractors))
    scores = read("shrout_fleiss1979").to_numpy(dtype=float)
    found["shrout_fleiss1979", "ICC2"] = sl.icc(scores)
    # With four raters of its own for each target, the one-way model is the only one that applies.
    found["shrout_fleiss1979", "ICC1"] = sl.icc(
        pd.DataFrame([pd.Series(row, index=4 * at + np.arange(4)) for at, row in enumerate(scores)])
    )
    values = {key: estimate.value for key, estimate in found.items()}
    for single in ("ICC1", "ICC2"):  # Spearman and Brown's step from one rater to the mean of four
        one = values["shrout_fleiss1979", single]
        values["shrout_fleiss1979", f"{single}k"] = 4 * one / (1 + 3 * one)
    # Consistency is absolute agreement once raters' means are equal, apart from the raters' degrees of freedom.
    level = sl.icc(scores - scores.mean(axis=0)).value
    n, k = scores.shape
    ratio = 1 + level * k * (1 - 1 / n) / (1 - level)
    values["shrout_fleiss1979", "ICC3"] = (ratio - 1) / (ratio + k - 1)
    values["shrout_fleiss1979", "ICC3k"] = 1 - 1 / ratio

    expected = read("expected").set_index("statistic", append=True)["recomputed"]
    assert values == pytest.approx(expected.to_dict(), abs=1e-7)


def test_empathy_kappas(reference_data, labels):
    expected = pd.read_csv(reference_data / "labels" / "expected-empathy-kappa.csv")
    found = []
    for row in expected.itertuples():
        frame = labels[row.file].loc[row.dimension]
        frame = frame.assign(**{"median of experts": people(frame).median(axis=1)})
        scale = EMPATHY_SCALES.get(row.file, range(1, 6))
        found.append(sl.kappa(frame[row.rater_a], frame[row.rater_b], scale=scale, weights="quadratic").value)
    assert len(found) == 84
    assert found == pytest.approx(expected.on_declared_scale.tolist(), abs=1e-9)
    assert ((expected.published - found).abs() <= 0.0051).sum() == 82


def test_empathy_alphas(reference_data, labels):
    expected = pd.read_csv(reference_data / "labels" / "expected-empathy-alpha.csv")
    panels = [people(labels[row.file].loc[row.dimension]) for row in expected.itertuples()]
    found = [sl.alpha(panel, level="interval").value for panel in panels]
    assert found == pytest.approx(expected.interval_alpha.tolist(), abs=1e-9)
    assert found == pytest.approx(expected.published.tolist(), abs=0.00051)


def test_alternative_annotator_test(reference_data, labels):
    expected = pd.read_csv(reference_data / "labels" / "expected-alt-test.csv")
    assert len(expected) == 22
    for row in expected.itertuples():
        frame = labels[row.file]
        result = sl.alt_test(people(frame), frame[row.judge], scoring=row.scoring, epsilon=row.epsilon)
        assert (result.winning_rate, result.advantage) == pytest.approx((row.winning_rate, row.advantage_probability))


@pytest.mark.parametrize(
    ("file", "weights", "scale", "ceiling"),
    [
        ("ttcw.csv", None, None, 0.40),
        ("summeval.csv", "quadratic", range(1, 6), 0.64),
        ("empathy-lend-an-ear.csv", "quadratic", range(1, 6), 0.53),
        ("lesion.csv", "quadratic", None, 0.42),
    ],
)
def test_within_dimension_agreement_of_real_panels(labels, file, weights, scale, ceiling):
    frame = people(labels[file])
    dimensions, items = (frame.index.get_level_values(name) for name in ("dimension", "item"))
    if file == "lesion.csv":
        scale = {name: range(1, 7) if name == "Color" else range(3) for name in dimensions.unique()}
    found = sl.fleiss(frame, scale=scale, weights=weights, dimensions=dimensions, groups=items)
    assert found.value == pytest.approx(ceiling, abs=0.006)
