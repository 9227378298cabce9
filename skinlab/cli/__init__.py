"""The command line: one thin function a command."""

from skinlab.cli import catalogue, gate, golden, lab, models, report, tables
from skinlab.cli.shared import main

__all__ = ["catalogue", "gate", "golden", "lab", "main", "models", "report", "tables"]
