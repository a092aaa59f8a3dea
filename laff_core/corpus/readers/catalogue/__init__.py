"""Files of catalogue records. Each record becomes a document, and is kept to be written back."""
