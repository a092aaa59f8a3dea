"""Checks and times every recipe on a device, against the CPU. It downloads nothing."""
