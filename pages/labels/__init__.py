"""The Labels page: the vocabulary, and what the model knows of each label."""
