"""The one way out to a terminal for text that quotes users' files."""

import re

import click

from skinlab.cli.shared import print_json

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(result: object, *, err: bool = False) -> None:
    """Print text, less the characters that would steer a terminal; print anything else as JSON."""
    if isinstance(result, str):
        click.echo(_CONTROL.sub(" ", result), err=err)
    else:
        print_json(result)
