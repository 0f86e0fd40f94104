"""A stand-in for DolphinScheduler's worker: it fills in a SHELL node's script as text, and hands it to bash."""

import os
import re
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dq_task.placeholders.times import render_time

TASK_INSTANCE_ID, WORKFLOW_INSTANCE_ID, WORKFLOW_CODE = 4711, 815, 13_257_034_718_912_001


def run_shell_node(task_params, *, time="2024-03-14 09:30:00", release="3.3", env=None, **parameters):
    """Gives the CompletedProcess, with text output. `parameters` are those of `filled_script`."""
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "node.sh")
        script.write_text(filled_script(task_params, time=time, release=release, **parameters), encoding="utf-8")
        return subprocess.run(
            ["bash", script], cwd=scratch, env=os.environ | (env or {}), capture_output=True, text=True, timeout=120
        )


def filled_script(
    task_params, *, time, release, start=None, upstream=None, workflow=None, task_instance_id=TASK_INSTANCE_ID
):
    """`start`, `upstream` and `workflow` map names to start parameters, earlier outputs and global parameters."""
    moment = datetime.fromisoformat(time).replace(tzinfo=UTC)
    local = {item["prop"]: item["value"] for item in task_params["localParams"] if item["direct"] == "IN"}
    if release.startswith(("3.0", "3.1", "3.2")):
        values = {**(workflow or {}), **(upstream or {}), **local, **(start or {})}
    else:  # an earlier node's output reaches only a node that declares it
        outputs = {name: value for name, value in (upstream or {}).items() if name in local}
        values = {**(workflow or {}), **local, **(start or {}), **outputs}
    built_in = {
        "system.biz.date": f"{moment - timedelta(days=1):%Y%m%d}",
        "system.biz.curdate": f"{moment:%Y%m%d}",
        "system.datetime": f"{moment:%Y%m%d%H%M%S}",
        "system.task.instance.id": str(task_instance_id),
    }
    if release.startswith(("3.0", "3.1")):  # built-ins are known only in a value that starts with $
        values = {
            name: _fill(value, built_in | values, moment) if value.startswith("$") else value
            for name, value in values.items()
        }
    else:
        built_in["system.workflow.instance.id"] = str(WORKFLOW_INSTANCE_ID)
        built_in["system.workflow.definition.code"] = str(WORKFLOW_CODE)
        values = built_in | values
    return _fill(task_params["rawScript"], values, moment)


def _fill(text, values, moment):
    def with_names(text):
        return re.sub(r"\$\{([^${}]+)\}", lambda m: with_names(values[m[1]]) if m[1] in values else m[0], text)

    return re.sub(r"\$\[(?!\d\])([^$\]]+)\]", lambda m: render_time(m[1], moment), with_names(text))
