"""Documents and vocabularies, with one reader or writer per format."""
