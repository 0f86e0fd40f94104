"""Getting started on a real table: connect to it, describe its rows, and suggest checks for it."""
