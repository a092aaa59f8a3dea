"""Signals: the sources of evidence about a label. base.py has the contract."""
