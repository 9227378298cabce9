"""The command line: one thin function a command."""

import pkgutil
from importlib import import_module

from skinlab.cli.shared import main

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["main"]
