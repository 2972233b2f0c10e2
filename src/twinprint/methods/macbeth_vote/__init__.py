"""Nikolaidis and Pitas, "Still Image and Video Fingerprinting", section 3: colours and votes."""

from twinprint.methods.macbeth_vote.method import MacbethVote, PaperMacbethVote

__all__ = ["MacbethVote", "PaperMacbethVote"]
