"""Talks to a `dq serve`, with nothing but the standard library."""
