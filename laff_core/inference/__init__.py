"""From segmented documents to ranked, explained labels."""
