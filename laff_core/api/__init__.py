"""The REST API: Annif's /v1, and routes for evidence, corrections and jobs."""
