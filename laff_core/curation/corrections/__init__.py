"""Making, undoing and listing corrections, and telling people where theirs have met."""
