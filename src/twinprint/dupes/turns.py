"""The eight ways to turn and mirror a picture, numbered as EXIF orientations are."""

TURNS = range(1, 9)
MIRRORINGS = frozenset({2, 4, 5, 7})


def inverse(turn: int) -> int:
    return {6: 8, 8: 6}.get(turn, turn)
