"""The papers' comparisons, run on a project's imported labels."""
