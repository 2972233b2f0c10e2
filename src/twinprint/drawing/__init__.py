"""Pictures of the evidence for a match."""

from twinprint.drawing.match import draw_match

__all__ = ["draw_match"]
