import pandas as pd
import pytest

from skinlab.bundled import GOLDEN
from skinlab.study.folder import Study
from skinlab.workflow.catalogue import audit_routines, lint_run


@pytest.fixture(scope="module")
def study():
    return Study.open(GOLDEN / "skincare")


def test_lint_finds_every_planted_fault_and_nothing_else(study):
    planted = pd.read_csv(GOLDEN / "skincare-planted.csv", dtype=str, keep_default_na=False)
    found = pd.concat(lint_run(study, run).findings.assign(run=run) for run in study.names("system"))
    place = ["run", "rule", "item", "dimension"]
    assert planted["rule"].nunique() >= 15
    assert sorted(found[place].to_numpy().tolist()) == sorted(planted[place].to_numpy().tolist())


def test_every_profile_gets_a_safe_routine(study):
    result = audit_routines(study)
    assert result.routines == 1024 and result.products_offered > 100
    assert result.findings.empty
