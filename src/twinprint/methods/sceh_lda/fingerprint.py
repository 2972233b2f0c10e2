"""The stored form: a tag, then a `PAGE` for each page that is not blank."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError, TooLittleDetail
from twinprint.features.blankness import is_blank
from twinprint.media import Media, Pixels, Still
from twinprint.methods.sceh_lda.training import train, working_size

VERSION = 1
PAGE = np.dtype([("number", "<u4"), ("vectors", "<i2", (41, 208))])
_TAG = b"SCEH" + bytes([VERSION])


def read_pages(still: Media) -> Iterator[tuple[int, Pixels]]:
    """Each page that has detail, reduced, with its number. A transparent one comes twice."""
    assert isinstance(still, Still)
    blank = True
    for number, page in enumerate(still.pages(), 1):
        for picture in filter(None, (page, page.other_ground())):
            rgb = picture.rgb(working_size(page.size))
            if not is_blank(rgb):
                blank = False
                yield number, rgb
    if blank:
        raise TooLittleDetail("The picture has too little detail: it is blank, or nearly.")


def record(still: Media) -> bytes:
    pages = [(number, train(rgb)) for number, rgb in read_pages(still)]
    return _TAG + np.array(pages, PAGE).tobytes()


def load(fingerprint: bytes) -> NDArray[Any]:
    count, rest = divmod(len(fingerprint) - len(_TAG), PAGE.itemsize)
    if fingerprint.startswith(_TAG) and count > 0 and not rest:
        pages = np.frombuffer(fingerprint, PAGE, offset=len(_TAG))
        if -255 <= pages["vectors"].min() <= pages["vectors"].max() <= 255:
            return pages
    raise FormatError(f"The bytes are not a sceh-lda fingerprint of version {VERSION}.")
