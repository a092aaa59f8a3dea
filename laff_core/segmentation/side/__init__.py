"""Libraries that need an old Python, which runs beside ours as another process."""
