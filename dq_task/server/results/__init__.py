"""Recorded results, as each user may see them."""
