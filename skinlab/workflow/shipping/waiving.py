"""Let named cases through one of the gate's checks, for a time."""

from collections.abc import Sequence
from datetime import date, timedelta

from skinlab.errors import SkinlabError
from skinlab.study.folder import Study
from skinlab.study.spelling import name_key
from skinlab.text import listed
from skinlab.workflow.shipping.cases import CASE
from skinlab.workflow.shipping.checks import CheckName
from skinlab.workflow.shipping.gate import gate
from skinlab.workflow.shipping.waivers import WAIVER, Waiver, today, waivers

WAIVABLE = [name for name in CheckName if name is not CheckName.OVERALL_RATE]
USUAL_DAYS = 30
MOST_DAYS = 366


def waive_check(
    study: Study,
    check: str,
    items: str | Sequence[str],
    *,
    why: str,
    until: date | None = None,
    candidate: str | None = None,
    baseline: str | Sequence[str] | None = None,
    who: str | None = None,
) -> Waiver:
    """Log an exception for items that one of the gate's checks names.

    Parameters
    ----------
    study
        The study, whose log takes the waiver.
    check
        The check's name, such as "regressions". The overall rate cannot be waived.
    items
        The ids to let through. They are covered only while their answers stay the same.
    why, who
        The reason and who decided, for the log. `who` is the user's name by default.
    until
        The last day on which it holds: 30 days from now by default, and a year at most.
    candidate, baseline
        The runs, as for `gate`.

    Returns
    -------
    Waiver
        What was logged.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("waived", "invoices").study
    >>> sl.waive_check(study, "regressions", "INV-060", why="A standing contract", candidate="cheaper").items
    ['INV-060']
    """
    check = name_key(check)
    items = [items] if isinstance(items, str) else list(items)
    day = today(study)
    until = until or day + timedelta(USUAL_DAYS)
    if check not in WAIVABLE:
        raise SkinlabError(f'"{check}" is not a check that can be waived. Give one of {listed(WAIVABLE)}.')
    if not why.strip() or not items:
        raise SkinlabError("A waiver needs the items that it covers, and a reason (--why).")
    if not 0 <= (until - day).days <= MOST_DAYS:
        raise SkinlabError(f"A waiver cannot end on {until}. Give a day from {day} to a year after it.")

    with study.writing():
        result = gate(study, candidate, baseline)
        named = result[check].cases
        if strays := sorted(set(items) - set(named["item"])):
            names = listed(named["item"].unique()) or "none"
            raise SkinlabError(
                f'On "{result.candidate}", {check} has nothing to waive for {listed(strays)}. It lists {names}.'
            )
        cases = named.loc[named["item"].isin(items), CASE].to_numpy().tolist()
        study.record(WAIVER, who=who, why=why.strip(), check=check, items=items, cases=cases, until=f"{until:%Y-%m-%d}")
    return waivers(study)[-1]
