"""Documents: search, filter, upload, trash and purge."""
