"""The word for what tells two pictures apart."""

from twinprint.dupes.records import Difference
from twinprint.sameness import Changes


def difference_in(changes: Changes) -> Difference | None:
    if changes.colour:
        return "colour"
    if changes.tone:
        return "tone"
    return "content" if changes.spots else None
