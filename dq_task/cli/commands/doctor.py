"""`dq doctor`."""

import os
from collections import Counter
from datetime import timedelta

import click

from dq_task.cli.options import config_option, read_duration
from dq_task.cli.streams import show
from dq_task.text import one_line

_COLOURS = {"OK": "green", "WARN": "yellow", "SKIP": "cyan", "FAIL": "red"}


@click.command("doctor")
@config_option
@click.option("--alerts", is_flag=True, help="Also send a test message to each alert channel.")
@click.option(
    "--timeout", metavar="DURATION", callback=read_duration, help="For each trial. Default: 1m, and 5m for Spark."
)
def command(config: str | None, alerts: bool, timeout: timedelta | None) -> int:
    """Try the datasources, the store, the error folder and Spark.

    Run it as the account that runs the checks. It starts one small application on each cluster.

    \b
    Exit status:
      0  nothing failed
      2  dq.yaml is wrong, or a secret that it names is missing
      3  something else failed
    """
    from dq_task.configuration.config import load_config
    from dq_task.doctor.examination import examine
    from dq_task.doctor.findings import exit_status

    if timeout == timedelta(0):
        raise click.BadParameter("must be more than 0", param_hint="--timeout")
    findings = []
    for subject, finding in examine(load_config(config), alerts, timeout.total_seconds() if timeout else None):
        findings.append(finding)
        label = click.style(f"{finding.state.value:<4}", fg=_COLOURS[finding.state.value], bold=True)
        show(f"{label}  {one_line(f'{subject}: {finding.words}')}")
    counts, status = Counter(finding.state.value for finding in findings), exit_status(findings)
    show(f"{', '.join(f'{counts[label]} {label}' for label in _COLOURS if counts[label])}. Exit status {status:d}.")
    if any(finding.is_abandoned for finding in findings):
        os._exit(status)  # on its way out, PyArrow would wait for its request to S3
    return status
