"""Backing up, restoring, checking and moving a workspace."""
