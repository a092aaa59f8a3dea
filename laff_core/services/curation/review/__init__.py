"""The review queue: the segments that are most worth a person's time."""
