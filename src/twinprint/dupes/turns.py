"""The eight ways to turn and mirror a picture, numbered as EXIF orientations are."""

TURNS = range(1, 9)


def inverse(turn: int) -> int:
    return {6: 8, 8: 6}.get(turn, turn)
