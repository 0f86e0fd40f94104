"""Paths under /ds, which a wrapper around DolphinScheduler is known to call."""
