"""What `dq validate` does. Start at `mistakes`."""
