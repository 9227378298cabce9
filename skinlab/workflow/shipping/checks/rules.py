"""The checks that allow no exception: anchors, the study's hard rules, and a golden set with no gap."""

import pandas as pd

from skinlab.study.answer_key import Outcome, Why
from skinlab.study.folder import Study
from skinlab.study.ratings import COLUMNS
from skinlab.study.settings import PASS
from skinlab.study.store import file_stem
from skinlab.text import counted
from skinlab.workflow.shipping.anchors import AnchorState, check_anchors
from skinlab.workflow.shipping.cases import CELL, GOLDEN, NO_ANSWER, NO_LABEL, PROBLEMS, ever_rated
from skinlab.workflow.shipping.checks import Check, CheckName, Decision, explained, with_problem
from skinlab.workflow.shipping.checks.regressions import against_baseline
from skinlab.workflow.shipping.checks.trial import Trial
from skinlab.workflow.shipping.reconciliation import blocking_findings


def anchors(trial: Trial) -> Check:
    """No anchor may move, unless the baseline's own runs move it."""
    found = check_anchors(trial.study, trial.candidate)
    if found.cells.empty:
        summary = f"{found.summary} To skip this check, set anchors = false under [gate]."
        return Check(CheckName.ANCHORS, Decision.CANNOT_TELL, summary, value=0, threshold=0)

    cells = trial.now.merge(found.cells[[*CELL, "state"]], how="left", on=CELL).dropna(subset="state")
    cells = trial.without_waived_gaps(trial.unwaived(CheckName.ANCHORS, cells))
    has_moved = cells["state"] == AnchorState.MOVED
    has_held = (cells["state"] == AnchorState.HELD) & (cells["outcome"] == Outcome.PASS)
    unsure = cells[cells["state"].isin([AnchorState.MISSING, AnchorState.STALE])]
    moves = against_baseline(trial, cells[has_moved | has_held], anchored=True)

    decision = moves.decision
    cases = moves.cases
    summary = found.summary
    if decision is not Decision.FAIL and len(unsure):
        decision = Decision.CANNOT_TELL
        cases = pd.concat([cases, with_problem(unsure, unsure["state"])])
    if decision is not Decision.FAIL and has_moved.any():
        summary += " Flakiness could explain those that moved."
    return Check(
        CheckName.ANCHORS, decision, summary, cases, value=moves.value, threshold=0, n=len(cells), remedy=moves.remedy
    )


def lint(trial: Trial) -> Check:
    """No finding of the study's rules may block."""
    if not trial.study.settings.rules:
        return Check(CheckName.LINT, Decision.CANNOT_TELL, "The study has no rules to lint with.")
    findings = blocking_findings(trial.study, trial.candidate)
    findings = trial.unwaived(CheckName.LINT, findings.rename(columns={"rule": "given"}))
    return Check(
        CheckName.LINT,
        Decision.FAIL if len(findings) else Decision.PASS,
        f"{counted(len(findings), 'blocking finding')} on {counted(findings['item'].nunique(), 'item')}.",
        with_problem(findings, findings["evidence"]),
        value=len(findings),
        threshold=0,
    )


def golden_set(trial: Trial, *, with_baseline: bool) -> Check:
    """Both runs must have answered the golden set as it stands, and it must have lost nothing since the last freeze."""
    now = trial.now
    gaps = [explained(now[now["why"].isin([*NO_ANSWER, Why.CHANGED])]), *_failed_calls(trial)]
    if with_baseline and trial.before:
        lacking = now[trial.lacking_in_baseline & ~trial.newer_than_baseline]
        gaps.append(with_problem(lacking.assign(by_judge=False), "no current answer from the baseline"))
    if trial.study.quarters:
        gaps.append(_lost_labels(trial))
    cases = trial.unwaived(CheckName.GOLDEN_SET, pd.concat(gaps).drop_duplicates(CELL))

    unlabelled = now["why"].isin(NO_LABEL).sum()
    sentences = [f"It has {counted(len(now), 'case')} on {counted(now['item'].nunique(), 'item')}."]
    if len(cases):
        counts = cases["problem"].value_counts()
        sentences.append(f"Gaps: {'; '.join(f'{problem} ({count:,})' for problem, count in counts.items())}.")
    elif now.empty:
        sentences.append("Import labels or anchors.")
    elif not unlabelled:
        sentences.append("There is no gap.")
    if unlabelled:
        sentences.append(f"With no label, and so counted both ways: {counted(unlabelled, 'case')}.")

    is_whole = cases.empty and unlabelled < len(now)
    changed = now[now["item"].isin(cases["item"]) & (now["why"] == Why.CHANGED)]
    return Check(
        CheckName.GOLDEN_SET,
        Decision.PASS if is_whole else Decision.CANNOT_TELL,
        " ".join(sentences),
        cases,
        value=len(cases),
        threshold=0,
        n=len(now),
        remedy=trial.labelling(now if unlabelled == len(now) else changed),
    )


def _failed_calls(trial: Trial) -> list[pd.DataFrame]:
    """The candidate's errors and blank texts, inside the golden set or not."""
    rows = trial.study.ratings(trial.candidate)
    texts = trial.study.outputs(trial.candidate)
    blank = texts.index[texts == ""].to_frame(name="item").assign(dimension=PASS)
    return [with_problem(rows[rows["status"] == "error"], PROBLEMS[Why.ERROR]), with_problem(blank, "no text")]


def _lost_labels(trial: Trial) -> pd.DataFrame:
    study = trial.study
    last = study.quarters[-1]
    then = _labelled_cells(Study.open(study.path, quarter=last))
    then = then[then["dimension"].isin(study.dimensions)]
    text = study.gives_text(trial.candidate)
    if text:
        then = then.assign(dimension=PASS)
    lost = then.drop_duplicates().merge(ever_rated(study, *GOLDEN, text=text)[CELL], how="left_anti", on=CELL)
    return with_problem(lost, f"its labels in {last} are gone")


def _labelled_cells(study: Study) -> pd.DataFrame:
    """From the stored rows alone, which spares reading a large quarter's items."""
    tables = [study.table(f"ratings/{file_stem(name)}.csv", COLUMNS) for name in study.names(*GOLDEN)]
    rows = pd.concat([pd.DataFrame(columns=COLUMNS, dtype="str"), *tables])
    return rows.loc[rows["status"] == "ok", CELL]
