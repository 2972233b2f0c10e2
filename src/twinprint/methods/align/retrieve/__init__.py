"""From a query's perceptual hashes and keypoints to candidates."""
