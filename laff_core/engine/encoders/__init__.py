"""Encoders: the pieces of a text in, one vector out. Every recipe can use any of them."""
