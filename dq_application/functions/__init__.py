"""The user's own Python functions, which a job's SQL may call."""
