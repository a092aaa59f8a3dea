"""The service layer: the rules behind everything that `Project` offers."""
