"""LAFF: explained, correctable tagging from large vocabularies."""
