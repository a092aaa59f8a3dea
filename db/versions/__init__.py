"""One migration a file. Its name starts with its four-digit revision."""
