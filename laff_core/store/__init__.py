"""The database and model files of a workspace. All SQL is here."""
