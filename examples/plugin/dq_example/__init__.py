"""A rule, a source and an alert channel for dq."""
