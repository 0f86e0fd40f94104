"""Which data a check or a job reads, so that a server can tell who may run it and see its results."""
