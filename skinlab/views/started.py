"""What a new study holds, and what to do with it."""

from dataclasses import replace

from skinlab.importing.starting import Started
from skinlab.study.ratings import Kind
from skinlab.text import command, counted, listed
from skinlab.views import reading as reading_view
from skinlab.views.blocks import Block, Bullets, Heading, NextStep
from skinlab.views.missing import adding_text

_TITLES: dict[Kind, str] = {"human": "People", "judge": "Judges", "system": "Runs"}


def brief(started: Started) -> list[Block]:
    """What was read, and what was made of it."""
    study, reading = started.study, started.reading
    items, dimensions = counted(len(study.items), study.settings.noun), counted(len(study.dimensions), "dimension")
    made = Heading(f"Made {study.argument}: {items}, {dimensions}.")
    if reading:
        read = [Heading(reading_view.headline(reading)), Bullets(reading_view.details(reading))]
        return [*read, made, Bullets([*started.notes, *_set_aside(started)])]
    sources = [f"{title}: {listed(names, 20)}" for kind, title in _TITLES.items() if (names := study.names(kind))]
    return [made, Bullets([*sources, *reading_view.scale_lines(study.dimensions), *started.notes])]


def full(started: Started) -> list[Block]:
    """The same, and the next step."""
    folder, missing = started.study.argument, started.missing
    if not len(started.study.items):
        then, commands = "then:", [command("import", folder, "FILE", "--as", "items")]
    elif started.set_aside:
        then = "then split the labelled items, so that the judges can be tested, and read the report."
        commands = [command("split", folder), command("report", folder)]
    else:
        then, commands = "then:", [command("report", folder)]
    steps = [NextStep(f"Check the rubric in {folder}/study.toml, {then}", commands)]
    if missing and missing.by_column:
        steps.append(replace(adding_text(folder, [missing]), opening="Also"))
    return [*brief(started), *steps]


def _set_aside(started: Started) -> list[str]:
    if not started.set_aside:
        return []
    reveal = command("reveal", started.study.argument, "--why", "to read every case")
    return [
        f"{counted(started.set_aside, 'item')} are set aside for the test set. They count in the figures, but are "
        "never listed, so that no judge is tuned on them. You can list them, but then they cannot test a later "
        f"judge: {reveal}"
    ]
