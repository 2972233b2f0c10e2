"""Descriptors, hashes and keypoints: arrays in, arrays out."""
