"""From a registered pair to a score, a mask of what agrees, and the changed parts."""
