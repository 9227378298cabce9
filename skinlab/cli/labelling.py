"""Commands for the golden set, from a sample to the next frozen quarter."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skinlab.cli.shared import (
    FILE,
    json_option,
    main,
    opened,
    optional_study,
    run_option,
    save,
    show,
    show_blocks,
    show_result,
    study_argument,
)
from skinlab.errors import SkinlabError

if TYPE_CHECKING:
    from skinlab.study.folder import Study

COUNT = click.IntRange(min=1)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same result.")
why_option = click.option("--why", required=True, help="The reason, for the log.")
who_option = click.option("--who", metavar="NAME", help="Who decided, for the log. Default: your user name.")
out_option = click.option("--out", metavar="DIR", default="sheets", show_default=True, help="Where workbooks go.")
meaning_option = click.option(
    "--meaning", type=click.Choice(["same", "changed"]), help="For an edited guide: did its meaning change?"
)


def _meaning_changed(study: "Study", dimension: str, meaning: str | None, **words: Any) -> bool:
    """What --meaning says, or else what the user answers on a terminal once they have read the cost."""
    from skinlab.study.guide import ratings_at_stake
    from skinlab.views.guide_change import warning

    if meaning == "same":
        return False
    at_stake = ratings_at_stake(study, dimension, **words)
    if meaning == "changed":
        return True
    if not sys.stdin.isatty():
        raise SkinlabError(f"Does the meaning of {dimension} change? Say so with --meaning changed, or --meaning same.")
    show(f"The guide of {dimension} was edited. If its meaning changed: {warning(dimension, at_stake)}", err=True)
    return click.confirm(f"Did the meaning of {dimension} change?", default=None, err=True)


def answered(folder: str | None, meaning: str | None = None, quarter: str | None = None) -> "Study":
    """The study, once it is known whether each guide that was edited by hand changed its meaning."""
    from skinlab.study.guide import edit_guide, edited_guides, require_answered

    study = opened(folder, quarter)
    if meaning or sys.stdin.isatty():
        for dimension in edited_guides(study):
            change = edit_guide(study, dimension, meaning_changed=_meaning_changed(study, dimension, meaning))
            show(str(change), err=True)
    require_answered(study)
    return study


def _quotas(_: object, __: object, texts: tuple[str, ...]) -> dict[str, int]:
    parts = [text.rpartition(":") for text in texts]
    if not all(count.strip().isdecimal() for _, _, count in parts):
        raise click.BadParameter("write NAME=VALUE:COUNT, as in category=serum:30.")
    return {name: int(count) for name, _, count in parts}


def _shares(_: object, __: object, text: str | None) -> list[float] | None:
    return None if text is None else [click.FLOAT(share) for share in text.replace("/", ",").split(",")]


@main.command()
@study_argument
@click.option("-n", "--n", "n", type=COUNT, default=200, show_default=True, help="How many items to add.")
@click.option("--by", metavar="COLUMN", help='The column of categories. Default: "category".')
@click.option(
    "--quota",
    "quotas",
    metavar="NAME=VALUE:COUNT",
    multiple=True,
    callback=_quotas,
    help="Draw at least COUNT items with this value. NAME is a column, or a dimension that the run scored. May repeat.",
)
@click.option("--reported", type=click.IntRange(min=0), help="The most items to add from feedback. Default: n / 10.")
@run_option
@seed_option
@who_option
@json_option
def sample(study: str, as_json: bool, **options: Any) -> None:
    """Draw items for people to label."""
    from skinlab.workflow.labelling import sampling

    show_result(sampling.sample(opened(study), **options), as_json)


@main.command()
@study_argument
@click.option("--rater", "raters", metavar="NAME", multiple=True, required=True, help="Who labels. May repeat.")
@click.option("--panel", type=COUNT, metavar="N", help="Only N items, the same for every rater; 30 to 50 is usual.")
@click.option(
    "--relabel",
    type=COUNT,
    metavar="N",
    help="N items that the rater has labelled before, with their earlier labels hidden.",
)
@click.option("--direct", is_flag=True, help="Ask for the rater's own values, and show no score.")
@run_option
@out_option
@seed_option
@meaning_option
@json_option
def sheet(study: str, meaning: str | None, as_json: bool, **options: Any) -> None:
    """Write each rater a workbook of the cases that they have not labelled."""
    from skinlab.views.sheet import together
    from skinlab.workflow.labelling.handout import write_sheets

    sheets = write_sheets(answered(study, meaning), **options)
    if as_json:
        show(sheets)
    else:
        show_blocks(together(sheets))


@main.command()
@study_argument
@click.option(
    "--shares", metavar="20,90,90", callback=_shares, help="The relative sizes of the few-shot, dev and test sets."
)
@seed_option
@who_option
@meaning_option
@json_option
def split(study: str, meaning: str | None, as_json: bool, **options: Any) -> None:
    """Split new items into few-shot, dev and test sets. A group stays together."""
    from skinlab.study import splits

    show_result(splits.split(answered(study, meaning), **options), as_json)


@main.command()
@study_argument
@click.argument("items", nargs=-1, required=True)
@click.option("--to", required=True, metavar="dev|fewshot", help="The set to move to.")
@why_option
@who_option
@json_option
def move(study: str, as_json: bool, **options: Any) -> None:
    """Move items from test to dev to few-shot, never back."""
    from skinlab.study import splits
    from skinlab.views.moved import full

    live = opened(study)
    moved = splits.move(live, **options)
    if as_json:
        show(moved)
    else:
        show_blocks(full(moved, options["to"], live.argument))


@main.command()
@study_argument
@click.option("--judge", metavar="SOURCE", help="Default: the current judge.")
@why_option
@who_option
@meaning_option
@json_option
def reveal(study: str, meaning: str | None, as_json: bool, **options: Any) -> None:
    """Read a judge's verdicts on the test set; later judges then need a fresh one.

    Before a split, it reads those on the items that init set aside.
    """
    from skinlab.workflow.labelling import revealing

    show_result(revealing.reveal(answered(study, meaning), **options), as_json)


@main.command()
@study_argument
@click.option(
    "--all", "everything", is_flag=True, help="Retire the whole test set, whether or not its verdicts were read."
)
@click.option("-n", "--n", "n", type=click.IntRange(min=0), help="How many to draw. Default: as many as retire.")
@why_option
@who_option
@seed_option
@json_option
def retire(study: str, as_json: bool, **options: Any) -> None:
    """Move test items whose verdicts were read to dev, and draw new ones."""
    from skinlab.workflow.labelling import sampling

    show_result(sampling.retire(opened(study), **options), as_json)


@main.command()
@optional_study
@click.argument("item", required=False)
@click.argument("dimension", required=False)
@click.option("--value", "values", multiple=True, help="An agreed value. Repeat it if several are acceptable.")
@click.option("--sentence", default="", help="The rubric sentence that settles the case.")
@click.option("--suspect", is_flag=True, help="List the dev labels that the judges most firmly contradict.")
@run_option
@who_option
@meaning_option
@json_option
def adjudicate(
    study: str | None,
    item: str | None,
    dimension: str | None,
    suspect: bool,
    meaning: str | None,
    as_json: bool,
    **decision: Any,
) -> None:
    """List the people's disagreements or their suspect labels, or settle one case."""
    from skinlab.views import agenda as view
    from skinlab.workflow.labelling.adjudication import agenda, decide

    live = answered(study, meaning)
    if suspect and live.run(decision["run"]) != live.run():
        raise click.UsageError("--suspect checks the labels of the current run. Leave out --run.")
    if item or decision["values"] or decision["sentence"]:
        if not (item and dimension):
            raise click.UsageError("To settle a case, name its ITEM and DIMENSION.")
        decide(live, item, dimension, **decision)
        show(f"Settled {item} on {dimension}.", err=as_json)
    if suspect:
        _show_suspects(live, as_json)
    elif as_json:
        show(agenda(live, decision["run"]))
    else:
        show_blocks(view.full(agenda(live, decision["run"]), live.argument))


def _show_suspects(study: "Study", as_json: bool) -> None:
    from skinlab.analysis.suspects import suspect_labels
    from skinlab.views.agenda import settle_first

    suspects = suspect_labels(study)
    show_result(suspects, as_json)
    if len(suspects.table) and not as_json:
        show_blocks([settle_first(suspects.table, study.argument, "--suspect")])


@main.command()
@optional_study
@click.argument("dimension", required=False)
@click.option("--question", help="The dimension's new question.")
@click.option("--value", "values", type=(str, str), metavar="VALUE TEXT", multiple=True, help="A value's new guide.")
@meaning_option
@click.option("--why", default="", help="The reason, for the log.")
@who_option
@click.option("--out", type=FILE, help="Write the labelling guide to this file.")
@run_option
def guide(
    study: str | None,
    dimension: str | None,
    question: str | None,
    values: tuple[tuple[str, str], ...],
    meaning: str | None,
    why: str,
    who: str | None,
    out: Path | None,
    run: str | None,
) -> None:
    """Print the labelling guide, reword a dimension, or say whether an edit changed the meaning."""
    from skinlab.study.guide import edit_guide, edited_guides
    from skinlab.views.guide_change import together
    from skinlab.workflow.labelling.adjudication import labelling_guide

    if (values or question is not None) and not dimension:
        raise click.UsageError("Name the DIMENSION to reword.")
    if dimension or meaning:
        live = opened(study)
        words: dict[str, Any] = {"question": question, "guide": dict(values)}
        changes = []
        for name in [dimension] if dimension else edited_guides(live):
            has_changed = _meaning_changed(live, name, meaning, **words)
            changes.append(edit_guide(live, name, meaning_changed=has_changed, why=why, who=who, **words))
        show_blocks(together(changes, live.argument))
    elif not out:
        show(labelling_guide(answered(study), run).rstrip())
    if out:
        save(out, labelling_guide(answered(study), run).encode())
        show(f"Wrote the labelling guide to {out}.\nNext: give it to the raters with their sheets.")


@main.command()
@study_argument
@why_option
@who_option
@click.option("--quarter", metavar="Q", help="The name to freeze under. Default: the study's quarter.")
@click.option("--next", "then", metavar="Q", help="The quarter to move on to. Default: the one after.")
@run_option
@click.option("--judge", metavar="SOURCE", help="The judge that its report leads with. Default: the current judge.")
@meaning_option
@json_option
def freeze(study: str, meaning: str | None, as_json: bool, **options: Any) -> None:
    """Save a copy of this quarter that never changes, and start the next."""
    from skinlab.workflow.labelling import freezing

    show_result(freezing.freeze(answered(study, meaning), **options), as_json)


@main.command()
@optional_study
@run_option
@click.option("--earlier", metavar="SOURCE", help="The run to compare with. Default: the current run or the baseline.")
@click.option(
    "--rater", "raters", metavar="NAME", multiple=True, help="Write this person a sheet of the unknown cases."
)
@out_option
@meaning_option
@json_option
def carry(
    study: str | None,
    run: str | None,
    earlier: str | None,
    raters: tuple[str, ...],
    out: str,
    meaning: str | None,
    as_json: bool,
) -> None:
    """Grade a new run with the existing labels, and list what still needs a person."""
    from skinlab.views import carried
    from skinlab.views.render.json import to_json
    from skinlab.views.sheet import together
    from skinlab.workflow.labelling.handout import write_sheets
    from skinlab.workflow.shipping import carrying

    live = answered(study, meaning)
    result = carrying.carry(live, run, earlier=earlier)
    sheets = write_sheets(live, raters, out=out, run=result.run, unknown=True)
    if as_json:
        show(json.loads(to_json(result)) | {"sheets": sheets})
    elif sheets:
        show_blocks([*carried.brief(result), *carried.details(result), *together(sheets)])
    else:
        show_blocks(result.blocks())
