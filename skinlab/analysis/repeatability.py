"""A judge or a run against its own repeats."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skinlab.analysis import pairing
from skinlab.analysis.counting import counted_as
from skinlab.analysis.pairing import UNIT, positions
from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.stats import GAP, Estimate, draw, share
from skinlab.study.folder import Study
from skinlab.study.holdout import sealed_items
from skinlab.study.ratings import labels
from skinlab.text import listed


@dataclass(frozen=True)
class Repeatability(Result):
    """How far independent repeats agree, on the cells that at least two of them answered."""

    sources: list[str]
    same: Estimate  # the share of cells on which all gave one answer
    kappa: Estimate  # Fleiss', within dimensions; quadratic on ordered scales
    unanswered: int  # cells that fewer than two answered
    dimensions: pd.DataFrame  # dimension, n, differ, kappa, low, high
    cases: pd.DataFrame  # item, dimension, reviewed, answers; of a judge, none that is held out
    simulated: bool = for_view()


def repeatability(study: Study, source: str | None = None, *others: str) -> Repeatability:
    """Does a judge or a run give the same answers when it is asked again?

    Parameters
    ----------
    study : Study
    source : str, optional
        A judge or a run. By default the current judge if that has a repeat, and else the current run.
    *others : str
        Its repeats. By default, the other sources of its fingerprint and model version.

    Returns
    -------
    Repeatability
        The share of cells on which all agree, and Fleiss' kappa between them, over all and by dimension.

    References
    ----------
    Fleiss (1971), "Measuring nominal scale agreement among many raters".

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.repeatability(sl.Study.open("skincare"), "judge-v3").sources
    ['judge-v3', 'judge-v3-repeat']
    """
    names = _repeats(study, source, others)
    cells, panel, reviews = _panel(study, names)
    is_repeated = (panel >= 0).sum(axis=1) >= 2
    if not is_repeated.any():
        raise SkinlabError(
            f'{listed(names)} answered nothing in common. Repeat "{names[0]}" on the same run and items.'
        )
    cells = pairing.located(study, cells[is_repeated], False)
    panel = panel[is_repeated]
    differs = ((panel >= 0) & (panel != panel.max(axis=1, keepdims=True))).any(axis=1)
    scales = pairing.scales_of(study, reviews=reviews)
    on = cells["on"].to_numpy()

    def kappa(where: np.ndarray) -> Estimate:
        return draw(counted_as("level", cells[where], scales, panel[where])).estimate()

    is_listed = differs
    if study.sources[names[0]].kind == "judge":
        is_listed = differs & ~cells["item"].isin(sealed_items(study)).to_numpy()
    answers = [labels(column, on[is_listed], scales).tolist() for column in panel[is_listed].T]
    return Repeatability(
        sources=names,
        same=share(~differs, groups=cells["group"].to_numpy()).estimate(),
        kappa=kappa(on >= 0),
        unanswered=int((~is_repeated).sum()),
        dimensions=pd.DataFrame(
            {"dimension": name, "n": int((on == at).sum()), "differ": int(differs[on == at].sum())}
            | kappa(on == at).columns("kappa", "")
            for at, name in enumerate(scales)
        ),
        cases=cells.loc[is_listed, ["item", "dimension"]].assign(
            reviewed=labels(cells["reviewed_code"].to_numpy()[is_listed], on[is_listed], study.dimensions),
            answers=[list(row) for row in zip(*answers, strict=True)],
        ),
        simulated=study.settings.simulated,
    )


def same_identity(study: Study, name: str) -> list[str]:
    """A source and those of its fingerprint and model version, oldest first."""
    source = study.sources[name]
    return [other for other in study.names(source.kind) if study.sources[other].identity == source.identity]


def _repeats(study: Study, source: str | None, others: tuple[str, ...]) -> list[str]:
    """The two or more sources to compare."""
    candidates = [source] if source else list(filter(None, [study.judge(), study.run()]))
    if not candidates:
        raise SkinlabError("The study has no judge and no run.")
    repeated = [name for name in study.names("judge", "system") if len(same_identity(study, name)) > 1]
    first = study.source(next((name for name in candidates if name in repeated), candidates[0]), "judge", "system")
    rest = [study.source(name, first.kind).name for name in others or same_identity(study, first.name)]
    names = list(dict.fromkeys([first.name, *rest]))
    if len(names) < 2:
        problem = f'"{first.name}" has no repeat. Run it again, with the same settings, under a new --name.'
        if repeated:
            problem += f" These have one: {listed(repeated)}."
        raise SkinlabError(problem)
    return names


def _panel(study: Study, names: list[str]) -> tuple[pd.DataFrame, np.ndarray, bool]:
    """The cells that any source has, each source's answer on them in a column, and whether those are reviews."""
    frames = [rows[~rows["stale"]] for rows in map(study.ratings, names)]
    if any(rows.empty for rows in frames) or len({pairing.are_reviews(rows) for rows in frames}) > 1:
        raise SkinlabError(
            f"{listed(names)} cannot be compared: all must review a run or all must give values, and none may be "
            "wholly stale."
        )
    reviews = pairing.are_reviews(frames[0])
    is_counted = np.repeat(pairing.in_part(study, "all", *names), len(study.dimensions))
    frames = [rows[((rows["reviewed"] != "") == reviews) & is_counted[rows["cell"]]] for rows in frames]
    cells = pd.concat([rows[UNIT] for rows in frames]).drop_duplicates().sort_values("cell")
    columns = [np.append(pairing.answers(rows, reviews=reviews), [GAP])[positions(cells, rows)] for rows in frames]
    return cells, np.column_stack(columns), reviews
