"""The command that opens the notebooks."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinlab.cli.shared import main, names_a_study, opened, show, show_blocks, study_judge
from skinlab.cli.tables import layout_options, scale_option

if TYPE_CHECKING:
    from skinlab.importing.layout import Layout
    from skinlab.study.folder import Study

DEMO = "skinlab-demo"


@main.command()
@click.argument("sources", nargs=-1, metavar="[STUDY | FILE...]")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--headless", is_flag=True, help="Print the address and open no browser.")
@click.option("--edit", is_flag=True, help="Open your own copies, in STUDY/notebooks, in marimo's editor.")
@click.option("--jupyter", is_flag=True, help="Open JupyterLab on the study, with a copy of the report's template.")
@scale_option
@layout_options
def lab(sources: tuple[str, ...], port: int, headless: bool, edit: bool, jupyter: bool, layout: "Layout") -> None:
    """Open the notebooks on a study or on files of labels, for this machine only."""
    if not (edit or jupyter):
        # Before numpy loads. Its threads spin while they wait for each other, and the browser needs a core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from skinlab.views.lab import STUDY_VARIABLE, editable_copies, open_editor, open_jupyter

    if edit and jupyter:
        raise click.UsageError("Give --edit or --jupyter, not both.")
    chosen = _own_study(sources, layout) if names_a_study(sources) else _study_of_files(sources, layout)
    os.environ[STUDY_VARIABLE] = str(chosen.path)
    if edit:
        for old, fresh in editable_copies(chosen).items():
            show(f"Your {old.name} no longer runs with this skinlab. It stays, and a fresh copy is beside it: {fresh}")
        open_editor(chosen, port=port, headless=headless)
    elif jupyter:
        open_jupyter(chosen, port=port, headless=headless)
    else:
        _serve(port, headless)


def _own_study(sources: tuple[str, ...], layout: "Layout") -> "Study":
    """The study that is named, or a copy of it if it is bundled."""
    from skinlab.importing.starting import init

    if study_judge(layout):
        raise click.UsageError("--judge names the judges in a file. With a study, choose the judge on each page.")
    study = opened(next(iter(sources), None))
    if not study.bundled:
        return study
    copy = Path(DEMO if study.path.name == "skincare" else f"{DEMO}-{study.path.name}")
    show(f"Working on your copy of the bundled study, in {copy}. Delete it to start afresh.")
    return opened(str(copy)) if (copy / "study.toml").exists() else init(copy, study.path.name).study


def _study_of_files(files: tuple[str, ...], layout: "Layout") -> "Study":
    """A study that outlasts the lab, since the pages save work to it. The same labels lead back to the same folder."""
    from skinlab.importing.reading import read_labels
    from skinlab.importing.starting import init
    from skinlab.study.settings import digest

    reading = read_labels(list(files), layout=layout)
    show_blocks(reading.blocks())
    content = digest(reading.ratings.to_csv(), reading.long.fields.cells.to_csv(), *layout.options())
    folder = Path(f"{Path(files[0]).stem}-study-{content[-6:]}")
    show(f"\nYour work is kept in {folder}, which this command opens again while the labels stay the same.")
    return opened(str(folder)) if (folder / "study.toml").exists() else init(folder, reading).study


def _serve(port: int, headless: bool) -> None:
    from skinlab.views.server import Server

    server = Server(port)
    show(f"Open the notebooks at {server.address}\nCtrl+C stops them.")
    with server.doorway() as page:
        if not headless:
            click.launch(page.as_uri())
        server.serve()
