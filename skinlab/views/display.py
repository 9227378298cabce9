"""How results show themselves in a notebook."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skinlab.analysis.calibration import Calibration
    from skinlab.analysis.ceiling import Ceiling
    from skinlab.workflow.agreeing import Agreement


def calibration_html(result: "Calibration") -> str:
    """A judge's figures on each dimension."""
    return str(result.dimensions.to_html(index=False))


def ceiling_html(result: "Ceiling") -> str:
    """The diagnosis on each dimension."""
    return str(result.dimensions.to_html(index=False))


def agreement_html(result: "Agreement") -> str:
    """Every coefficient."""
    return str(result.table.to_html(index=False))
