"""Scores for the methods that measure a distance and name the nearest original."""

THRESHOLD = 0.5


def closeness(distance: float, limit: float, *, beaten: bool = False) -> float:
    """1 at no distance and `THRESHOLD` at `limit`. A candidate that is `beaten` stays under it."""
    score = 1 / (1 + (distance / limit) ** 2)
    return 0.49 * score if beaten else score
