"""Start: make a project, import documents and a vocabulary, and train."""
