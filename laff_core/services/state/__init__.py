"""What a project is now: its vocabulary, and each document with the log replayed over it."""
