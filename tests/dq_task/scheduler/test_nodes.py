import json
import sys

import pytest

from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.scheduler.nodes import require_shared_store, shell_task_params
from tests.support.scheduler import run_shell_node


@pytest.fixture
def echo(tmp_path):
    """Stands in for dq, and prints its arguments."""
    program = tmp_path / "it's ${day} $[yyyy]"
    program.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\nsys.exit(1)\n")
    program.chmod(0o755)
    return str(program)


def arguments(node, **options):
    done = run_shell_node(node, **options)
    assert (done.returncode, done.stderr) == (1, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "release, ids",
    [
        ("3.1", "--task-instance-id 4711"),
        ("3.3", "--workflow-id 13257034718912001 --workflow-instance-id 815 --task-instance-id 4711"),
    ],
)
def test_the_node_passes_the_business_time_and_the_ids_of_its_release(echo, release, ids):
    node = shell_task_params(echo, "/etc/a `b` ${day}.json", "/etc/dq.yaml", {}, release)
    assert arguments(node, release=release, workflow={"day": "1"}) == [
        *("run", "/etc/a `b` ${day}.json", "--config", "/etc/dq.yaml", "--time", "2024-03-14 09:30:00"),
        *ids.split(),
    ]


@pytest.mark.parametrize("value", ["", 'it\'s "so"', "$HOME `id` $(id)", "a\nEOF\n}\n)\n\n", "back\\", "北京.", "-x"])
def test_any_value_stays_text(echo, value):
    node = shell_task_params(echo, "/a.json", "/dq.yaml", {"the city": "", "unset": ""}, "3.3")
    assert arguments(node, start={"the city": value})[12:] == ["-p", f"the city={value}"]


def test_a_time_reaches_dq_as_written_unless_the_run_overrides_it(echo):
    written = {"part": "it's $[yyyyMMdd-1]"}
    node = shell_task_params(echo, "/a.json", "/dq.yaml", written, "3.3")
    assert arguments(node, workflow=written)[-1] == "part=it's $[yyyyMMdd-1]"
    assert arguments(node, workflow=written, start={"part": "other"})[-1] == "part=other"


def test_a_name_that_cannot_be_passed_is_refused():
    with pytest.raises(InputError, match="'a=b' cannot be the name"):
        shell_task_params("dq", "/a.json", "/dq.yaml", {"a=b": ""}, "3.3")


@pytest.mark.parametrize("text", ["{}", "store: sqlite:///results.db"])
def test_a_sqlite_store_is_refused(tmp_path, text):
    (tmp_path / "dq.yaml").write_text(text)
    with pytest.raises(InputError, match="cannot share a SQLite file"):
        require_shared_store(load_config(tmp_path / "dq.yaml"))
