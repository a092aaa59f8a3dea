"""What people do to a project: import, correct, review and retrain."""
