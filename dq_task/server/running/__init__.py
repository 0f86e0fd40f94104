"""The queue of runs, and the processes that work through it."""
