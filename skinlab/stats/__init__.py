"""Arrays in, estimates out."""

from skinlab.stats.counts import GAP, Tables, disagreement, tables
from skinlab.stats.estimate import Estimate
from skinlab.stats.interval import Draws, draw, draw_difference, share, share_within
from skinlab.stats.means import mean

__all__ = [
    "GAP",
    "Draws",
    "Estimate",
    "Tables",
    "disagreement",
    "draw",
    "draw_difference",
    "mean",
    "share",
    "share_within",
    "tables",
]
