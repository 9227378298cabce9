"""The command that opens the notebooks."""

import os
from pathlib import Path

import click

from skinlab.cli.shared import main, opened, optional_study

DEMO = "skinlab-demo"


@main.command()
@optional_study
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--headless", is_flag=True, help="Print the address and open no browser.")
def lab(study: str | None, port: int, headless: bool) -> None:
    """Open the notebooks on a study, for this machine only."""
    from skinlab.views.lab import HOST, STUDY_VARIABLE, listen, serve
    from skinlab.workflow.starting import init

    chosen = opened(study)
    if chosen.bundled:
        copy = Path(DEMO if chosen.path.name == "skincare" else f"{DEMO}-{chosen.path.name}")
        chosen = opened(str(copy)) if (copy / "study.toml").exists() else init(copy, chosen.path.name).study
        click.echo(f"Working on your copy of the bundled study, in {copy}. Delete it to start afresh.")
    os.environ[STUDY_VARIABLE] = str(chosen.path)
    listener = listen(port)
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    click.echo(f"The notebooks are at {address} (Ctrl+C stops them).")
    if not headless:
        click.launch(address)
    serve(listener)
