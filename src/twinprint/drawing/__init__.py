"""Pictures of the evidence for a match."""

from twinprint.drawing.match import draw_match
from twinprint.drawing.recognition import is_evidence

__all__ = ["draw_match", "is_evidence"]
