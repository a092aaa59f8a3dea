"""Segmenting as one project does it."""
