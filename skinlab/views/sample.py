"""A draw for the golden set."""

from skinlab.text import command, counted, joined, listed
from skinlab.views import blocks as b
from skinlab.workflow.labelling.sampling import Sample

MOST_STRATA = 25
MOST_QUOTAS = 4


def brief(result: Sample) -> list[b.Block]:
    """How many were drawn, what the draw lacks, and the quotas that could not be met."""
    return [b.paragraph(finding(result)), b.paragraph(_out_of_reach(result)), b.paragraph(_quotas(result))]


def full(result: Sample) -> list[b.Block]:
    """The same, with the strata."""
    strata = result.strata.set_axis(["Stratum", "Items", "Drawn"], axis=1)
    sheet = command("sheet", result.folder, "--rater", "NAME")
    return [*brief(result), b.table(strata, most=MOST_STRATA), b.NextStep("Have someone label them.", [sheet])]


def finding(result: Sample) -> str:
    """How many items were drawn, and from which run."""
    drawn = counted(len(result.items), "item")
    if len(result.items) < result.asked:
        drawn += (
            f" of the {result.asked:,} asked for: every other item is in the golden set already, or in a group with "
            "one that is"
        )
    found = [f"Drew {drawn}."]
    if result.run:
        found.append(f"The run is {result.run}.")
    if result.reported:
        reported = counted(len(result.reported), "item")
        found.append(
            f"Added {reported} that users reported. They go to the dev set, and are left out of estimates, as they "
            "are not a random sample."
        )
    return b.sentences(*found)


def _out_of_reach(result: Sample) -> str:
    if not result.used_up:
        return ""
    empty = result.strata["stratum"][result.strata["drawn"] == 0]
    rare = counted(result.used_up, "rare item")
    if len(empty):
        rare += f" ({joined(empty)})"
    return (
        f"Earlier samples already took {rare}, and no more like them are left. Figures on this sample alone say "
        "nothing about such items."
    )


def _quotas(result: Sample) -> str:
    quotas = result.quotas
    if quotas.empty:
        return ""
    sentence = f"Quotas met: {quotas['met'].sum()} of {len(quotas)}. A quota is the fewest items to draw of one kind."
    unmet = [
        f"{quota.quota} (got {quota.drawn:,} of {quota.wanted:,}; {quota.available:,} to draw from)"
        for quota in quotas[~quotas["met"]].itertuples()
    ]
    if unmet:
        sentence += f" Not met: {listed(unmet, MOST_QUOTAS)}."
    if (~quotas["met"] & (quotas["available"] > quotas["drawn"])).any():
        sentence += " A larger sample would meet more of them."
    return sentence
