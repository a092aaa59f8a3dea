"""The networks of the thesis and of the APLC paper."""
