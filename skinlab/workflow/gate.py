"""Reconcile runs and gate a change, with the findings of the study's rules."""

import pandas as pd

from skinlab.analysis import reconciliation
from skinlab.analysis.golden import required_run
from skinlab.analysis.reconciliation import Reconciliation
from skinlab.study.folder import Study, remembered


def findings(study: Study, run: str) -> pd.DataFrame | None:
    """What the study's rules find in a run; None if it has no rules."""
    if not study.settings.rules:
        return None
    from skinlab.workflow.catalogue import lint_run

    return lint_run(study, run).findings


@remembered
def reconcile(study: Study, run: str | None = None, second: str | None = None) -> Reconciliation:
    """Check a run against the anchors, the rules and a second run: by default the current run and its repeat."""
    run = required_run(study, run)
    return reconciliation.reconcile(study, run, second, findings=findings(study, run))
