"""A project's segmenter: using it, teaching it, and cutting stored documents again."""
