"""How changes are stored: entries for the log, and bulk changes of any size."""
