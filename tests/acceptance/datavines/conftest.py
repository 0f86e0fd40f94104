import json

import pytest

import dq_task


@pytest.fixture(params=["mariadb", "postgres", "csv"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run(tmp_path):
    """Runs a job with a dq.yaml that has no datasources, unless `config` adds some."""

    def run(job, config=None, engine="embedded", **options):
        file = tmp_path / "dq.yaml"
        file.write_text(json.dumps({"timezone": "UTC", **(config or {})}))
        return dq_task.run(job, config=file, engine=engine, **options)

    return run


@pytest.fixture
def values(run):
    """The actual values of a job's checks, all of which must have been able to run."""

    def values(job, **options):
        checks = run(job, **options).checks
        assert [check.message for check in checks if check.outcome == "error"] == []
        return [check.actual for check in checks]

    return values
