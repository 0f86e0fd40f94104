"""What `dq rules` and `dq schema` print, generated from the models that read a suite."""
