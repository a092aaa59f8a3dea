"""Training and bulk prediction on a Ray cluster whose nodes share the workspace folder."""
