"""What users add beside dq.yaml: datasources, alert groups and saved checks."""
