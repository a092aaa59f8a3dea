"""History: every change, with revert and export for corrections."""
