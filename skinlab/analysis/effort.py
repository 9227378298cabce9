"""What a study's ratings cost, in money and in experts' time."""

import pandas as pd

from skinlab.study.folder import Study

SPENDING = ["source", "kind", "quarter", "items", "hours", "calls", "tokens", "cost", "unpriced", "slow_ms"]


def hours(study: Study, items: float) -> float:
    """The expert time that rating this many items takes, at the study's `minutes_per_item`."""
    return items * study.settings.minutes_per_item / 60


def spending(study: Study) -> pd.DataFrame:
    """For each source: people's estimated hours, or a model's calls, tokens, cost and 95th-percentile latency.

    `cost` sums the calls that have a price, and `unpriced` counts the items that have none.
    """
    rows = []
    for name in study.names("human", "system", "judge"):
        source, calls = study.sources[name], study.calls(name)
        items = len(study.outputs(name)) or study.ratings(name)["item"].nunique()
        row = {"source": name, "kind": source.kind, "quarter": source.quarter, "items": items}
        if source.kind == "human":
            rows.append(row | {"hours": hours(study, items)})
            continue
        tokens = (calls["input_tokens"] + calls["output_tokens"]).sum(min_count=1)
        rows.append(
            row
            | {"calls": len(calls), "tokens": tokens, "slow_ms": calls["latency_ms"].quantile(0.95)}
            | {"cost": calls["cost"].sum(min_count=1), "unpriced": max(items, len(calls)) - calls["cost"].count()}
        )
    return pd.DataFrame(rows, columns=SPENDING).astype(dict.fromkeys(SPENDING[3:], float))
