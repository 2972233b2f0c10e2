"""How far two pictures may be apart and still be the same, in levels of 255.

`python -m benchmarks.sameness` checks these from both sides.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    """The worst spot may be off by `floor` plus `margin` times the usual error, up to `most`."""

    floor: float
    margin: float
    most: float

    def given(self, usual: float) -> float:
        return min(self.floor + self.margin * usual, self.most)


@dataclass(frozen=True)
class Limits:
    fine: Limit
    coarse: Limit
    """For errors that were averaged over some 6 pixels."""
    colour: Limit
    tone: float
    """The mean change of brightness that depends on brightness alone."""
    tint: float
    """The mean change of colour that depends on colour and brightness alone."""
    grey: float
    """The colourfulness that rounding alone can give a grey picture."""
    shift: float
    """Pixels. Resizers disagree on where a pixel's centre and a picture's edge lie."""
    aliasing: float = 0
    """What the worst aliasing adds to the floor of `fine`. At 0, none is looked for."""


RESIZED = Limits(
    fine=Limit(7, 2.6, 38),
    coarse=Limit(4.5, 2.8, 20),
    colour=Limit(3, 2, 10),
    tone=1.5,
    tint=1,
    grey=0.8,
    shift=1,
    aliasing=11,
)
ONE_SIZE = Limits(Limit(4, 2.5, 24), Limit(2.5, 1.6, 10), Limit(3, 2, 10), 1.5, 1, 0.8, shift=0.15)
VIDEO = Limits(Limit(10, 3.3, 45), Limit(6, 3, 26), Limit(5, 2.5, 14), 2.5, 1.6, 2.5, shift=1)
"""For the mean of a few frames."""
