"""A project's models: training, comparing and scoring them, and predicting with them."""
