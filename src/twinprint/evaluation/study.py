"""What the user asked an evaluation to do."""

from dataclasses import dataclass
from pathlib import Path

from twinprint.evaluation.workshop import Workshop


@dataclass(frozen=True)
class Study:
    folder: Path
    """The media."""
    workshop: Workshop
    methods: tuple[str, ...] = ()
    """Empty for the protocol's own choice."""
    peers: bool = True
    """Whether to measure the peers that are installed."""
    edits: tuple[str, ...] = ()
    """Empty for all."""
    seed: int = 0
    scale: float = 1.0
    """Multiplies the number of queries."""
    false_rate: float = 0.01
    """The share of queries with a false match for which the report gives a threshold."""
