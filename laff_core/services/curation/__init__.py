"""Curation: corrections, the review queue and similar sentences."""
