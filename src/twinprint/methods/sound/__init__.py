"""Matching sound: `retrieve` by landmarks, `register`, `verify` on the spectrogram, and `decide`.

Time is counted in frames of the spectrogram and frequency in its bins, up to `decide`.
"""
