"""Apache Griffin's files: each compiles to a Job, whose report becomes metric documents for its sinks."""
