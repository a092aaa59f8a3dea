"""The papers' experiments, which are the second view of the Evaluate page."""
