"""The correction log as people use it, and where their edits have met."""
