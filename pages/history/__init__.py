"""History: every correction, with revert and export."""
