"""People working together: their activity, their agreement, and their notes to each other."""
