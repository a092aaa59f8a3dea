"""Releasing documents without review, at a stated quality, and auditing what went out."""
