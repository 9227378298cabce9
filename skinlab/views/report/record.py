"""The report's last sections: earlier quarters, and in the appendix rubric decisions, cost and provenance."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import pandas as pd

from skinlab.text import counted, joined, percent, plural, shortened
from skinlab.views import blocks as b
from skinlab.views import drift as drift_view
from skinlab.views.catalogue_rate import MARGIN
from skinlab.views.interval_chart import interval_chart
from skinlab.views.phrases import hours_text
from skinlab.views.report.answers import change
from skinlab.views.report.layout import lacking, section
from skinlab.views.theme import JUDGE, PEOPLE, styled
from skinlab.workflow.quarterly.figures import Report

KINDS = {"system": "run", "human": "person", "anchor": "anchors"}
MOST_EVENTS = 10
MOST_SOURCES = 60
LONGEST_SENTENCE = 240
_TOPICS = {"test_part": "Looks at the test set", "waivers": "Waivers", "freezes": "Freezes"}
_EVENTS = {
    "test_look": "{judge} was measured on {items}",
    "test_read": "{judge}'s verdicts on {items} were read",
    "move": "{items} moved to {to}",
    "waiver": "{rule} on {item}",
    "gate_waiver": "{check} on {items}, until {until}",
    "freeze": "{quarter} was frozen",
}
_HOW_TO_READ = "Each quarter on its own sample, with 95% intervals."


@section("What changed since last quarter?")
def trends(report: Report) -> Iterator[Any]:
    """What changed, and each quarter's acceptable rate; in the appendix, the four answers of drift, and the kappas."""
    pictures = [*_rates(report.trends), *_kappas(report.trends)] if len(report.trends) > 1 else []
    if drift := report.drift:
        yield b.paragraph(f"{drift_view.headline(drift)}.", change(report), drift_view.finding(drift))
        yield from pictures[:1]
        yield b.Folded("The quarters, like for like", [drift_view.answers_block(drift), *pictures[1:]])
    else:
        yield b.Folded(
            "Earlier quarters", [lacking("No earlier frozen quarter is at hand to compare with."), *pictures]
        )


def _series(quarters: pd.DataFrame, field: str, prefix: str, colour: str) -> pd.DataFrame:
    rows = quarters[[field, f"{field}_low", f"{field}_high"]].set_axis(["value", "low", "high"], axis=1)
    return rows.assign(label=prefix + quarters["quarter"], colour=colour, of_people=colour == PEOPLE, note="").dropna(
        subset="value"
    )


def _rates(quarters: pd.DataFrame) -> Iterator[b.Chart]:
    rows = _series(quarters, "rate", "", PEOPLE)
    if len(rows) < 2:
        return
    rows = rows.assign(note=rows["value"].map("{:.1%}".format))
    first, last = (f"{percent(row.value)} in {row.label}" for row in rows.iloc[[0, -1]].itertuples())
    domain = (max(rows[["low", "value"]].min(axis=None) - MARGIN, 0), 1)
    yield b.Chart(
        lambda: styled(
            interval_chart(rows, axis="Share acceptable", domain=domain, number=".0%"),
            f"The acceptable rate was {first} and {last}",
            _HOW_TO_READ,
        )
    )


def _kappas(quarters: pd.DataFrame) -> Iterator[b.Chart]:
    of_judge = _series(quarters, "kappa", "Judge, ", JUDGE)
    of_judge = of_judge.assign(note=quarters["judge"][of_judge.index])
    of_people = _series(quarters, "people", "People, ", PEOPLE)
    if max(len(of_judge), len(of_people)) < 2:
        return
    title = "Agreement in each quarter"
    if len(of_judge) > 1:
        title = f"The judge's kappa went from {of_judge['value'].iloc[0]:z.2f} to {of_judge['value'].iloc[-1]:z.2f}"
    yield b.Chart(lambda: styled(interval_chart(pd.concat([of_judge, of_people])), title, _HOW_TO_READ))


def _events(events: list[dict[str, Any]], what: list[str]) -> b.Table:
    """Logged events, newest first."""
    columns = {
        "What": what,
        "Date": [str(event.get("when", ""))[:10].replace("-", "‑") for event in events],
        "Who": [event.get("who", "") for event in events],
        "Why": [shortened(str(event.get("why", "")), LONGEST_SENTENCE) for event in events],
    }
    return b.table({name: column[::-1] for name, column in columns.items()}, most=MOST_EVENTS)


@section("What was decided about the rubric?")
def rubric(report: Report) -> Iterator[Any]:
    """Changes to the guides, and the sentences that settled the people's disagreements."""
    edits = report.record.events["guides"]
    rulings = report.record.rulings
    changes = counted(len(edits), "change") if edits else "no change"
    settled = counted(rulings["cases"].sum(), "case") if len(rulings) else "no case"
    details: list[b.Block] = [
        b.paragraph(f"The log holds {changes} to a guide, and adjudication settles {settled}."),
        _events(edits, list(map(_edit, edits))),
    ]
    if rulings["sentence"].any():
        columns = {
            "Dimension": rulings["dimension"],
            "The sentence that settled it": [shortened(text, LONGEST_SENTENCE) for text in rulings["sentence"]],
            "Cases": rulings["cases"],
        }
        details.append(b.table(columns, most=MOST_EVENTS))
    yield b.Folded("What was decided about the rubric", details)


def _edit(edit: dict[str, Any]) -> str:
    change = f"new meaning, version {edit.get('version')}" if edit.get("meaning_changed") else "reworded only"
    return f"{edit.get('dimension')}: {change}"


@section("What did it cost?")
def cost(report: Report) -> Iterator[Any]:
    """Model calls and the experts' hours."""
    rows = report.spending
    details: list[b.Block] = [b.paragraph(*_spent(report))]
    if rows["cost"].notna().any():
        columns = {
            "Source": rows["source"],
            "Kind": rows["kind"].replace(KINDS),
            plural(report.settings.noun).capitalize(): rows["items"],
            "Tokens": rows["tokens"],
            "95th percentile, ms": rows["slow_ms"].round(),
            "US$": rows["cost"].round(2),
            "Hours": rows["hours"].map("{:,.1f}".format, na_action="ignore"),
        }
        details.append(b.table(columns, most=MOST_SOURCES))
    yield b.Folded("What it cost", details)


def _spent(report: Report) -> Iterator[str]:
    rows = report.spending
    if rows.empty:
        yield f"No ratings were added in {report.quarter}."
    models = rows[rows["kind"] != "human"]
    unpriced = models["source"][models["unpriced"] > 0]
    if models["cost"].notna().any():
        amount = f"${models['cost'].sum():,.2f}"
        yield f"In {report.quarter}, model calls cost {f'at least {amount}' if len(unpriced) else amount}."
    if len(unpriced):
        yield f"The cost is not on record, or not in full, for {joined(unpriced)}."
    if hours := rows["hours"].sum():
        pace = f"{report.settings.minutes_per_item:g} minutes for each {report.settings.noun}"
        yield f"At {pace}, people's labels stand for {hours_text(hours)} of work."


@section("Where do these figures come from?")
def provenance(report: Report) -> Iterator[Any]:
    """Sources, looks at the test set, waivers, hashes and versions."""
    details: list[b.Block] = [b.paragraph(*_standing(report)), _sources(report.record.sources)]
    if report.record.readings:
        details += [b.Heading("How the files were read"), b.bullets(report.record.readings)]
    for topic, title in _TOPICS.items():
        if events := report.record.events[topic]:
            filled = [defaultdict(str, event, items=counted(event["items"], report.settings.noun)) for event in events]
            details += [b.Heading(title), _events(events, [_EVENTS[one["event"]].format_map(one) for one in filled])]
    yield b.Folded("Where these figures come from", [*details, _versions(report)])


def _standing(report: Report) -> Iterator[str]:
    if report.simulated:
        yield "This study is marked as simulated: draw no conclusion about real people or models from it."
    parts = joined(f"{count:,} {part.replace('fewshot', 'few-shot')}" for part, count in report.record.parts.items())
    yield f"The sample is split into {parts}." if parts else "The study has no split, so no item is held out."
    yield "The quarter is frozen, and its hashes match." if report.frozen else "The study is live, and can change."


def _sources(rows: pd.DataFrame) -> b.Table:
    if rows.empty:
        return b.Table({})
    columns = {
        "Source": rows["source"],
        "Kind": rows["kind"].replace(KINDS),
        "Quarter": rows["quarter"],
        "Rows": rows["rows"],
        **{name.capitalize(): rows[name] for name in ("stale", "failed") if rows[name].any()},
        "Model": rows["model"],
        "Fingerprint": rows["fingerprint"],
    }
    return b.table(columns, most=MOST_SOURCES)


def _versions(report: Report) -> b.Paragraph:
    record = report.record
    revised = [f"{name} {scale.version}" for name, scale in report.settings.dimensions.items() if scale.version > 1]
    return b.aside(
        f"Guide versions: {joined(revised, 20)}; any other is 1." if revised else "Every guide is at version 1.",
        f"The study's {len(record.files)} files have the digest {record.digest}; report.json holds each one's SHA-256.",
        f"Made with {joined(f'{name} {version(name)}' for name in ('skinlab', 'numpy', 'pandas', 'scipy'))}.",
    )
