"""Meta's PDQ hash for stills and vPDQ for video, to exchange hashes with other tools."""

from twinprint.methods.pdq.method import Pdq

__all__ = ["Pdq"]
