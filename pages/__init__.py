"""The pages of the app, one folder each, and the widgets that they share."""
