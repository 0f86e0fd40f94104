"""dq.yaml. Start at `config.Config`; `shape` says what the file may hold."""
