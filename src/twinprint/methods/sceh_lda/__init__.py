"""Nikolaidis and Pitas, "Still Image and Video Fingerprinting", section 2: MPEG-7, R-tree, LDA."""

from twinprint.methods.sceh_lda.method import PaperScehLda, ScehLda

__all__ = ["PaperScehLda", "ScehLda"]
