"""Taking a project's data out, as rows and as files."""
