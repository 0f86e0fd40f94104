"""A result as `dq run` prints it, whether it ran here or on a server."""
