"""Two judge versions on the same cells, the judge that accepts everything, and a model against its own repeats."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skinlab.analysis import pairing
from skinlab.analysis.calibration import counts
from skinlab.analysis.pairing import ACCEPT, UNIT, Pairs, paired, positions
from skinlab.errors import SkinlabError
from skinlab.stats import GAP, Estimate, draw, draw_difference, share
from skinlab.study.folder import Study, remembered
from skinlab.study.guard import sealed_items, spent_items
from skinlab.study.ratings import labels
from skinlab.study.spelling import listed
from skinlab.study.weights import sampling_weights

BASELINE = "accept everything"


@dataclass(frozen=True)
class Comparison:
    """`judge` against `earlier`, on the cells that both answered and the people rated.

    `sides` has a row for each, and for the baseline: kappa, low, high, and the fields of `Counts`. Its `calls` and
    `failed` are over the whole part. Under a pass rule, `caught` and `false_alarms` count items.
    `cases` lists the cells that were fixed or broken, but none from the test part.
    """

    judge: str
    earlier: str
    part: str
    difference: Estimate  # of the kappa within dimensions
    verdict: str  # better, worse or cannot_tell, by the 95% interval
    fixed: int
    broken: int
    sides: pd.DataFrame
    dimensions: pd.DataFrame  # dimension, n, fixed, broken, difference, low, high
    cases: pd.DataFrame  # item, dimension, change, reviewed, truth, before, after, reason_before, reason_after
    notes: list[str]


def tuning_part(study: Study) -> str:
    """Where a judge is worked on: dev, or all items if there is no split."""
    return "all" if (study.parts == "").all() else "dev"


def accept_everything(pairs: Pairs) -> Pairs:
    """The same cells, with no thought spent: accept, or the top of an ordered scale, or else the commonest value."""
    cells, always = pairs.compared, []
    for on, scale in enumerate(pairs.scales.values()):
        top = max((at for at, value in enumerate(scale.values) if value != scale.not_applicable), default=0)
        commonest = np.bincount(cells["truth"][cells["on"] == on], minlength=1).argmax()
        always.append(ACCEPT if pairs.has_bad_class else top if scale.ordered else commonest)
    return replace(pairs, cells=cells.assign(given=np.array(always)[cells["on"]], costly=False))


@remembered
def compare_judges(
    study: Study, judge: str | None = None, earlier: str | None = None, *, part: str | None = None
) -> Comparison:
    """Is a judge better than another, by default the baseline? On dev, or on all items if there is no split."""
    if not (judge := study.judge(judge)):
        raise SkinlabError("The study has no judge. Run one with `skinlab judge`.")
    earlier = study.judge(earlier) if earlier not in (None, "", BASELINE) else BASELINE
    part = part or tuning_part(study)
    names = [name for name in (judge, earlier) if name != BASELINE]
    alone = len({study.sources[name].identity for name in names}) < len(names)
    whole = [paired(study, name, part, alone=alone) for name in names]
    if whole[0].has_bad_class != whole[-1].has_bad_class:
        raise SkinlabError(f'One of "{judge}" and "{earlier}" reviews values and the other rates. Compare two alike.')
    spent = {item for name in names for item in spent_items(study, name)} if part == "test" else set()
    after, before = _common(study, whole[0], whole[-1], spent)
    baseline = accept_everything(after)
    before = baseline if earlier == BASELINE else before
    right, was_right = (pairs.cells["given"] == pairs.cells["truth"] for pairs in (after, before))
    change = pd.Series(np.select([right & ~was_right, was_right & ~right], ["fixed", "broken"], ""), dtype="str")

    sides = [_side(study, *side) for side in zip(names, (after, before), whole, strict=False)]
    sides.append(_side(study, BASELINE, baseline, baseline) | {"costly": None})
    limit = study.settings.thresholds.failed_calls
    silent = [side["judge"] for side in sides if side["failed"] > limit * side["calls"]]
    notes = [f'"{name}" has no answer on over {limit:.0%} of the cells; the rest may flatter it.' for name in silent]
    if spent:
        notes.append("Test items whose verdicts were read before either judge was made are left out.")
    if study.settings.pass_rule and not after.has_bad_class:
        notes.append("Caught and false alarms count items, under the pass rule.")
    if after.cells["weight"].round(6).nunique() > 1:
        notes.append("Kappa is weighted back from the sample to all items; the counts are plain.")
    difference = draw_difference(after.tables(), before.tables()).estimate()
    better, worse = difference.low > 0 and judge not in silent, difference.high < 0 and earlier not in silent
    dimensions = [
        {"dimension": name, "n": int(own.sum())}
        | {kind: int((change[own] == kind).sum()) for kind in ("fixed", "broken")}
        | draw_difference(after.only(name).tables(), before.only(name).tables()).estimate().columns("difference", "")
        for name in after.scales
        for own in [after.cells["dimension"] == name]
    ]
    return Comparison(
        judge=judge,
        earlier=earlier,
        part=part,
        difference=difference,
        verdict="better" if better else "worse" if worse else "cannot_tell",
        fixed=int((change == "fixed").sum()),
        broken=int((change == "broken").sum()),
        sides=pd.DataFrame(sides),
        dimensions=pd.DataFrame(dimensions),
        cases=_changed(study, {"before": (earlier, before), "after": (judge, after)}, change),
        notes=notes,
    )


def _common(study: Study, first: Pairs, second: Pairs, spent: set[str]) -> tuple[Pairs, Pairs]:
    """Both on the cells that they share, in one order and with one set of weights."""
    at = positions(first.compared, second.compared)
    both = (at >= 0) & ~first.compared["item"].isin(spent).to_numpy()
    ours, theirs = first.compared[both].reset_index(drop=True), second.compared.iloc[at[both]].reset_index(drop=True)
    weight = sampling_weights(study, ours["item"])
    return replace(first, cells=ours.assign(weight=weight)), replace(second, cells=theirs.assign(weight=weight))


def _side(study: Study, name: str, pairs: Pairs, whole: Pairs) -> dict[str, Any]:
    row, everything = asdict(counts(pairs)), counts(whole)
    if study.settings.pass_rule and not pairs.has_bad_class:
        ruled = asdict(counts(pairing.pass_rule(study, pairs)))
        row |= {key: ruled[key] for key in ("bad", "caught", "good", "false_alarms")}
    row |= {key: getattr(everything, key) for key in ("calls", "failed", "stale", "open")}
    return {"judge": name, **draw(pairs.tables()).estimate().columns("kappa", ""), **row}


def _changed(study: Study, sides: dict[str, tuple[str, Pairs]], change: pd.Series) -> pd.DataFrame:
    after = sides["after"][1]
    cells = after.cells[(change != "") & ~after.cells["item"].isin(sealed_items(study))]
    on = cells["on"].to_numpy()
    cases = cells[["item", "dimension"]].assign(
        change=change[cells.index],
        reviewed=labels(cells["reviewed_code"].to_numpy(), on, study.dimensions),
        truth=labels(cells["truth"].to_numpy(), on, after.scales),
    )
    for side, (_, pairs) in sides.items():
        cases[side] = labels(pairs.cells["given"][cells.index].to_numpy(), on, after.scales)
    for side, (name, _) in sides.items():
        cases[f"reason_{side}"] = "" if name == BASELINE else _reasons(study, name, cells)
    return cases.sort_values("change", kind="stable", ignore_index=True)


def _reasons(study: Study, judge: str, cells: pd.DataFrame) -> list[str]:
    rows = pd.concat([study.ratings(name) for name in reversed(pairing.same_judge(study, judge))])
    reasons = [*rows["reason"].tolist(), ""]
    return [reasons[at] for at in positions(cells, rows)]


@dataclass(frozen=True)
class Repeatability:
    """How far independent runs agree, on the cells that at least two of them answered."""

    sources: list[str]
    same: Estimate  # the share of cells on which all gave one answer
    kappa: Estimate  # Fleiss', within dimensions; quadratic on ordered scales
    unanswered: int  # cells that fewer than two runs answered
    dimensions: pd.DataFrame  # dimension, n, differ, kappa, low, high
    cases: pd.DataFrame  # item, dimension, reviewed, answers; of a judge, none from the test part


def repeatability(study: Study, source: str | None = None, *others: str) -> Repeatability:
    """Compare a judge or a run with its repeats: by default, the other sources of its fingerprint and model version."""
    if not (source := source or study.judge() or study.run()):
        raise SkinlabError("The study has no judge and no run.")
    first = study.source(source, "judge", "system")
    alike = [name for name in study.names(first.kind) if study.sources[name].identity == first.identity]
    names = list(dict.fromkeys([source, *(study.source(name, first.kind).name for name in others or alike)]))
    if len(names) < 2:
        raise SkinlabError(f'"{source}" has no repeat. Run it again, with the same settings, under a new --name.')
    frames = [rows[~rows["stale"]] for rows in map(study.ratings, names)]
    if any(rows.empty for rows in frames) or len({pairing.are_reviews(rows) for rows in frames}) > 1:
        raise SkinlabError(f"{listed(names)} must all hold current reviews, or all current values.")
    reviews = pairing.are_reviews(frames[0])
    frames = [rows[(rows["reviewed"] != "") == reviews] for rows in frames]
    cells = pd.concat([rows[UNIT] for rows in frames]).drop_duplicates().sort_values("cell")
    panel = np.column_stack(
        [np.append(pairing.answers(rows, reviews=reviews), GAP)[positions(cells, rows)] for rows in frames]
    )
    twice = (panel >= 0).sum(axis=1) >= 2
    if not twice.any():
        raise SkinlabError(f'{listed(names)} answered nothing in common. Repeat "{source}" on the same run and items.')
    cells, panel = pairing.located(study, cells[twice], False), panel[twice]
    differ = ((panel >= 0) & (panel != panel.max(axis=1, keepdims=True))).any(axis=1)
    scales, on = pairing.scales_of(study, reviews=reviews), cells["on"].to_numpy()

    def kappa(own: np.ndarray) -> Estimate:
        return draw(pairing.counted_as("level", cells[own], scales, panel[own])).estimate()

    shown = differ & ~(cells["item"].isin(sealed_items(study)).to_numpy() & (first.kind == "judge"))
    said = [labels(column, on[shown], scales).tolist() for column in panel[shown].T]
    return Repeatability(
        sources=names,
        same=share(~differ, groups=cells["group"].to_numpy()).estimate(),
        kappa=kappa(on >= 0),
        unanswered=int((~twice).sum()),
        dimensions=pd.DataFrame(
            {"dimension": name, "n": int((on == at).sum()), "differ": int(differ[on == at].sum())}
            | kappa(on == at).columns("kappa", "")
            for at, name in enumerate(scales)
        ),
        cases=cells.loc[shown, ["item", "dimension"]].assign(
            reviewed=labels(cells["reviewed_code"].to_numpy()[shown], on[shown], study.dimensions),
            answers=[list(row) for row in zip(*said, strict=True)],
        ),
    )
