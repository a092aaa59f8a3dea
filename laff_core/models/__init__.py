"""Encoders, networks and rankers: arrays in, arrays out."""
