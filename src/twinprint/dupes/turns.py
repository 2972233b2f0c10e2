"""The eight ways to turn and mirror a picture, numbered as EXIF orientations are."""

from twinprint.media import Size, fit_area

TURNS = range(1, 9)


def inverse(turn: int) -> int:
    return {6: 8, 8: 6}.get(turn, turn)


def common_size(first: Size, second: Size, area: int) -> Size:
    """The largest size, up to `area` pixels, at which neither has to be enlarged."""
    return fit_area((min(first[0], second[0]), min(first[1], second[1])), area)
