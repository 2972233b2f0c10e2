import numpy as np

from twinprint.media import Media, open_media
from twinprint.methods.align.method import Align

THRESHOLD = Align.threshold


def _opened(source):
    return source if isinstance(source, Media) else open_media(source)


class Originals:
    """A catalogue in memory, from media or sources by name."""

    def __init__(self, sources):
        self._names, self._index, self.fingerprints = list(sources), Align().new_index(), []
        for number, source in enumerate(sources.values()):
            with _opened(source) as media:
                self.fingerprints.append(Align().fingerprint(media))
            keys = Align().keys(self.fingerprints[-1])
            self._index.add(np.full(len(keys), number), keys)

    def find(self, source):
        """The matches at the default threshold, by name."""
        with _opened(source) as media:
            found = Align().search(media, self._index, self.fingerprints.__getitem__)
        return {self._names[n]: f for n, f in found.items() if f.score >= THRESHOLD}


def match(original, query):
    return Originals({"": original}).find(query).get("")
