"""The operators under real Airflow, whose environment holds nothing of dq."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.clusters import APPLICATION_ID, StandInYarn, wait_for
from tests.support.installation import DEPLOY
from tests.support.programs import conda_program, python_program, skip_if_missing
from tests.support.project import DQ

pytestmark = pytest.mark.services

DAG = """\
import json
from datetime import datetime, timedelta
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from dq_operators import DqRunOperator, DqWaitOperator

@task(trigger_rule="all_done")
def keep_xcoms(ti=None):
    Path("/etc/dq/xcoms.json").write_text(json.dumps([ti.xcom_pull(task_ids=name) for name in ("block", "templated")]))

defaults = {{"dq": "/opt/dq/bin/dq", "config": "/etc/dq/dq.yaml", "retries": 1, "retry_delay": timedelta(0)}}
with DAG("trial", schedule=None, start_date=datetime(2024, 1, 1), default_args=defaults):
    {tasks}
"""
DUE = "2024-03-14T06:30:00+08:00"


class Airflow:
    def __init__(self, prefix, home):
        self._program, self._home = prefix / "bin/airflow", home
        self._environment = os.environ | {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}

    def start(self, *words):
        with (self._home / "log").open("w") as log:
            return subprocess.Popen(
                [self._program, *words], env=self._environment, stdout=log, stderr=log, start_new_session=True
            )

    def start_dag(self, code):
        (self._home / "dags/dag.py").write_text(code)
        return self.start("dags", "test", re.search(r'DAG\(\s*"(\w+)"', code)[1], DUE)

    def run_dag(self, code):
        """Each task's state and number of tries."""
        self.start_dag(code).wait(300)
        with closing(sqlite3.connect(self._home / "airflow.db")) as database:
            states = database.execute("SELECT task_id, state, try_number FROM task_instance ORDER BY 3").fetchall()
        assert states, self.log
        return {task: (state, tries) for task, state, tries in states}

    @property
    def log(self):
        return (self._home / "log").read_text()


@pytest.fixture(scope="module", params=["2.11.0", "3.4.1"])
def installed(request, tmp_path_factory):
    with skip_if_missing():  # Airflow 2 runs on no later Python
        python = conda_program("python=3.12") / "bin/python" if request.param < "3" else sys.executable
    prefix, home = python_program(f"apache-airflow=={request.param}", python), tmp_path_factory.mktemp("airflow")
    airflow = Airflow(prefix, home)
    assert airflow.start("db", "migrate").wait() == 0, airflow.log
    return prefix, home / "airflow.db"


@pytest.fixture
def airflow(installed, tmp_path):
    prefix, empty_database = installed
    (tmp_path / "airflow/dags").mkdir(parents=True)
    shutil.copy(empty_database, tmp_path / "airflow")
    shutil.copy(DEPLOY / "airflow/dq_operators.py", tmp_path / "airflow/dags")
    return Airflow(prefix, tmp_path / "airflow")


def dag_of(worker, *tasks):
    return worker.moved_here(DAG.format(tasks="\n    ".join(tasks)))


def test_the_example_publishes_once_both_verdicts_are_in(airflow, worker):
    worker.load("20240313", "web", "app")
    payments = shutil.copy(worker.folder / "orders.yaml", worker.folder / "payments.yaml")
    subprocess.run([DQ, "run", payments, "--config", worker.config, "--time", "2024-03-14 02:00:00"], check=True)

    tasks = airflow.run_dag(worker.example("airflow/orders_dag.py").replace('"2h"', '"1s"'))

    assert tasks == dict.fromkeys(("check_orders", "wait_for_payments", "publish_report"), ("success", 1)), airflow.log
    assert "Publishing 2 orders" in airflow.log
    time, workflow, run, task = worker.runs("business_time, workflow_id, workflow_instance_id, task_instance_id")[-1]
    assert (time, workflow, task) == ("2024-03-14 06:30:00", "orders_report", "check_orders#1")
    assert run.startswith("manual__")


def test_only_what_could_not_run_is_retried(airflow, worker):
    channel = "a b; $(exit 9) 中"
    worker.load("20240313", "", channel)
    orders = (worker.folder / "orders.yaml").read_text()
    (worker.folder / "lost.yaml").write_text(orders.replace("table: orders", "table: lost"))
    (worker.folder / "own.yaml").write_text(
        orders.replace("dt = '$[yyyyMMdd-1]'", "channel_id = '${c}' AND dt = '${d}'")
    )
    parameters = {"c": channel, "d": "{{ ds_nodash }}"}

    tasks = airflow.run_dag(
        dag_of(
            worker,
            "block = DqRunOperator(task_id='block', file='/etc/dq/orders.yaml')",
            "block >> DqWaitOperator(task_id='wait_block', name='orders', date='20240314', trigger_rule='all_done')",
            "DqWaitOperator(task_id='wait_in_vain', name='none', options=['--timeout', '0'])",
            "DqRunOperator(task_id='error', file='/etc/dq/lost.yaml')",
            "DqRunOperator(task_id='wrong', file='/etc/dq/absent.yaml')",
            "DqRunOperator(task_id='no_verdict', file='/etc/dq/orders.yaml', dq='true')",
            f"templated = DqRunOperator(task_id='templated', file='/etc/dq/own.yaml', parameters={parameters},"
            " time='{{ ds }} 01:00:00', config=None, env={'DQ_CONFIG': '/etc/dq/dq.yaml'})",
            "[block, templated] >> keep_xcoms()",
        )
    )

    assert tasks == {
        **dict.fromkeys(("block", "wait_block", "wrong"), ("failed", 1)),
        **dict.fromkeys(("error", "wait_in_vain", "no_verdict"), ("failed", 2)),
        **dict.fromkeys(("templated", "keep_xcoms"), ("success", 1)),
    }, airflow.log
    block, templated = json.loads((worker.folder / "xcoms.json").read_text())
    assert [check["outcome"] for check in block["checks"]] == ["failed", "passed", "no_baseline"]
    assert templated["time"] == "2024-03-13T01:00:00+08:00"
    assert templated["checks"][0]["filter"] == f"channel_id = '{channel}' AND dt = '20240313'"


@pytest.mark.parametrize("cause", ["signal", "timeout"])
def test_a_task_that_is_killed_ends_dq_and_its_application(airflow, worker, tmp_path, cause):
    yarn = StandInYarn(tmp_path / "spark")
    yarn.after_submission("time.sleep(300)")
    worker.configure(spark={"home": str(yarn.home), "master": "yarn", "shared_folders": str(tmp_path)})
    limit = f"execution_timeout=timedelta(seconds={15 if cause == 'timeout' else 300})"
    task = f"DqRunOperator(task_id='t', file='/etc/dq/orders.yaml', options=['--engine', 'spark'], retries=0, {limit})"

    with airflow.start_dag(dag_of(worker, task)) as process:
        wait_for(lambda: APPLICATION_ID in airflow.log)
        dq = Path("/proc", Path("/proc", str(yarn.calls[0]["pid"]), "stat").read_text().split()[3])
        if cause == "signal":
            os.killpg(process.pid, signal.SIGTERM)
        wait_for(lambda: not dq.exists())

    assert yarn.calls[-1]["words"][-2:] == ["-kill", APPLICATION_ID]
