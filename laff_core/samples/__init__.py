"""Sample projects, downloaded from their publishers."""
