"""The task form without its page: fields to a suite and back, and a check in words."""
