"""Latency, tokens and cost that come with an imported run or judge."""

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.importing.validation import Problems
from skinlab.study.folder import Study
from skinlab.study.spelling import GAPS, TWO_WAYS, label_key, number, respell
from skinlab.study.store import file_stem
from skinlab.study.table import Table
from skinlab.text import counted, listed, shortened

MEASURES = {
    "latency_ms": ("latency_ms", "latency (ms)", "duration_ms"),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "cost_usd", "cost ($)", "cost (usd)"),
}
CALL_HEADINGS = ("model", *(heading for headings in MEASURES.values() for heading in headings))


def read_calls(table: Table, problems: Problems) -> pd.DataFrame:
    """The figures by item. If any differs among an item's rows, every row is a call of its own, and they add up."""
    found = {name: column for name, headings in MEASURES.items() if (column := table.find(*headings))}
    if not found:
        return pd.DataFrame()
    decimal_commas = any(table.cells[column].str.contains(",", regex=False).any() for column in found.values())
    numbers = {name: _numbers(table, name, column, decimal_commas, problems) for name, column in found.items()}
    by_item = pd.DataFrame(numbers).groupby(table.cells["item"], sort=False)
    calls = by_item.sum(skipna=False) if (by_item.nunique() > 1).any(axis=None) else by_item.first()
    if column := table.find("model"):
        calls["model"] = table.cells[column].groupby(table.cells["item"], sort=False).first()
    return calls


def _numbers(table: Table, name: str, column: str, decimal_commas: bool, problems: Problems) -> pd.Series:
    rows = table.cells[["item"]].assign(typed=table.cells[column])
    keys = respell(rows["typed"], lambda text: label_key(text.removesuffix("ms").strip("$ ")))
    numbers = pd.to_numeric(respell(keys, lambda key: "" if number(key) is None else key)).astype(float)
    problems.add(
        rows,
        ~keys.isin(GAPS) & ~(numbers >= 0),
        lambda r: f'{column} is "{shortened(r.typed)}". Give a number, 0 or more.',
    )
    dots_too = decimal_commas or name.endswith("tokens")
    unclear = (rows["typed"].str.replace(".", ",") if dots_too else rows["typed"]).str.fullmatch(TWO_WAYS)
    problems.add(
        rows,
        unclear & (name != "cost"),
        lambda r: (
            f'{column} is "{r.typed}", where the mark could be a decimal point or a thousands separator. Write it '
            "with no thousands separator."
        ),
    )
    return numbers


def save_calls(study: Study, name: str, calls: pd.DataFrame, *, answered_anew: pd.Index, replace: bool) -> None:
    """Add to a source's figures. Those of an item that was answered anew go with its old answer."""
    stored = study.calls(name)
    old = stored.drop(answered_anew, errors="ignore")
    measures = calls.columns.intersection(list(MEASURES))
    was, now = old.reindex(calls.index)[measures], calls[measures]
    if len(other := calls.index[((was - now).abs() > 1e-9).any(axis=1)]) and not replace:
        raise SkinlabError(
            f'"{name}" already has other timings or costs for {counted(len(other), "item")}: {listed(other)}. '
            "Use another --name, or --replace."
        )
    if len(calls) or len(old) < len(stored):
        study.save(f"calls/{file_stem(name)}.csv", calls.combine_first(old)[stored.columns].rename_axis("item"))
