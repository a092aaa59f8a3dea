"""The Evaluate page: models and strategies side by side."""
