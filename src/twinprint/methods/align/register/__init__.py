"""From a candidate to a homography."""
