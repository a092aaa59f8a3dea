"""Sentences that are alike, in meaning or in wording."""
