"""Whether two pictures differ by more than resizing and compression explain.

This is what `same` means in `find`, `compare` and `dupes`. Arrays go in, and nothing is read.

    changes = changes_between(first, second)
    changes.same                  # nothing else is set
    changes.tone, changes.colour  # a change all over
    changes.spots                 # boxes (left, top, right, bottom), as shares of the frame

Both pictures are upright 8-bit RGB, of the same framing and any two sizes. They are compared at
the size of the smaller, up to `AREA` pixels. Pass each as large as it is at hand: the resizer that
made the smaller can then be imitated, aliasing and all.

Two pictures of one size are held to the tighter limits `ONE_SIZE`. Where one is a thumbnail, or
was reduced by the caller, name the limits: `changes_between(thumbnail, query, RESIZED)`.
"""

from twinprint.sameness.changes import AREA, Changes, changes_between, common_size
from twinprint.sameness.errors import Box
from twinprint.sameness.limits import ONE_SIZE, RESIZED, VIDEO, Limit, Limits

__all__ = [
    "AREA",
    "ONE_SIZE",
    "RESIZED",
    "VIDEO",
    "Box",
    "Changes",
    "Limit",
    "Limits",
    "changes_between",
    "common_size",
]
