"""The map of labels and segments."""
