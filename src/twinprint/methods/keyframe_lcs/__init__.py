"""Singh, "Robust Homomorphic Video Hashing": keyframe hashes and their longest common substring."""

from twinprint.methods.keyframe_lcs.method import KeyframeLcs, PaperKeyframeLcs

__all__ = ["KeyframeLcs", "PaperKeyframeLcs"]
