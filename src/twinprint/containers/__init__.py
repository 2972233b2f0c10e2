"""Documents and archives, read as streams of members. The readers run in workers only."""

from twinprint.containers.members import Member, Reading, Surroundings

__all__ = ["Member", "Reading", "Surroundings"]
