"""Train: run training, see what it changed, and manage the models."""
