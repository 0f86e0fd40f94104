"""Datavines jobs. Start at `job`."""

from dq_task.inputs.datavines.job import read_datavines_job

__all__ = ["read_datavines_job"]
