"""The recipes of the thesis and of the APLC paper."""
