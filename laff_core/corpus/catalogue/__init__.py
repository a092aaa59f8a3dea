"""Catalogue records: what each format says of a document, and the same record with subjects."""
