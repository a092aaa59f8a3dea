"""The Map page: labels and segments in one space."""
