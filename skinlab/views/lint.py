"""What the skincare rules find in a run."""

import pandas as pd

from skinlab.skincare.lint import RULES, Lint, Rule, Severity
from skinlab.text import command, counted, shortened
from skinlab.views import blocks as b
from skinlab.views.theme import BAD, UNKNOWN, UNSURE, Label

MOST_LISTED = 5
LONGEST_LINE = 200
SEVERITIES = {Severity.BLOCK: Label("Blocks", BAD), Severity.WARN: Label("Warns", UNSURE)}
WAIVED = Label("Waived", UNKNOWN)


def brief(result: Lint) -> list[b.Block]:
    """The counts."""
    return [b.Note(f"{result.run}: {finding(result)}", b.Tone.BAD if len(result.blocking) else b.Tone.GOOD)]


def full(result: Lint) -> list[b.Block]:
    """The counts, each rule's first findings, and what to do."""
    blocks = brief(result)
    for name, rows in result.findings[~result.findings["waived"]].groupby("rule", sort=False):
        blocks += under_rule(str(name), RULES[str(name)], lines(rows))
    if result.lapsed_waivers:
        lapsed = counted(result.lapsed_waivers, "waiver")
        blocks.append(b.paragraph(f"{lapsed} lapsed because the formula or the finding changed."))
    return [*blocks, next_step(result)]


def finding(result: Lint) -> str:
    """How many findings block, warn or are waived, and what could not be checked."""
    blocking = result.blocking
    waived = result.findings["waived"].sum()
    warnings = len(result.findings) - len(blocking) - waived
    return (
        f"{counted(len(blocking), 'blocking finding')} on {blocking['item'].nunique():,} of "
        f"{counted(result.products, 'product')}, {counted(warnings, 'warning')} and {waived:,} waived. "
        f"{counted(len(result.unchecked), 'product')} could not be checked for lack of a usable ingredient list."
    )


def next_step(result: Lint) -> b.NextStep:
    """Mend or waive what blocks; else go on to the routines."""
    if result.blocking.empty:
        return b.NextStep("Check the routines.", [command("audit", result.folder, "--run", result.run)])
    first = result.blocking.iloc[0]
    waiver = command("waive", result.folder, first["rule"], first["item"], "--run", result.run, "--why", "your reason")
    return b.NextStep("Fix the scores or the catalogue. To accept a finding instead, waive it with a reason:", [waiver])


def meaning(rule: Rule) -> str:
    """What a rule finds, at the start of a line."""
    return rule.meaning[0].upper() + rule.meaning[1:]


def under_rule(name: str, rule: Rule, found: pd.Series) -> list[b.Block]:
    """A rule, and the first few of its findings."""
    title = f"{meaning(rule)}: {len(found):,} ({name}; {rule.severity}, {rule.kind})"
    return first_few(title, found, SEVERITIES[rule.severity])


def first_few(title: str, found: pd.Series, label: Label | None = None) -> list[b.Block]:
    """A heading over the first few lines; nothing if there are none."""
    if found.empty:
        return []
    shown = [shortened(line, LONGEST_LINE) for line in found.head(MOST_LISTED)]
    return [b.Heading(title, label), b.Bullets(shown, hidden=len(found) - len(shown))]


def waived(findings: pd.DataFrame) -> list[b.Block]:
    """The findings that were just waived."""
    return [
        *map(b.paragraph, "Waived " + findings["rule"] + " for " + lines(findings)),
        b.aside("The waiver is in log.jsonl, and lapses if the formula or the finding changes."),
    ]


def lines(findings: pd.DataFrame) -> pd.Series:
    """Each finding's place and evidence."""
    return (findings["item"] + " " + findings["dimension"]).str.strip() + ": " + findings["evidence"]
