"""What makes a process of skinlab's own start sooner. Importing skinlab never calls this."""

import gc
import sys


def collect_seldom() -> None:
    """Large tables and imports make many objects and few cycles."""
    gc.set_threshold(50_000)


def skip_unused_imports() -> None:
    """Keep jsonschema, which Altair and nbformat load, from building a grammar of web addresses.

    That takes over half a second, for a check that neither asks for. jsonschema treats the package as optional.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
