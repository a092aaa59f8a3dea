"""Bringing documents, vocabularies, corrections and models into a project."""
