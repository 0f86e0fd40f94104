"""Reads forms and suites against datasources that are never contacted."""

from pathlib import Path

import pytest

from dq_task.configuration.config import Config
from dq_task.configuration.shape import ConfigFile
from dq_task.errors import InputError
from dq_task.inputs import read_checks
from tests.dq_task.made_up import THURSDAY

DATASOURCES = {
    "shop": {"id": 1, "url": "mysql://reader@db/shop"},
    "replica": {"id": 2, "url": "mysql://reader@replica/shop"},
    "dw": {"id": 3, "url": "postgresql://reader@dw/sales"},
    "lake": {"path": "lake"},
}


def a_config(forms_from=None):
    entries = {"timezone": "Asia/Shanghai", "datasources": DATASOURCES}
    if forms_from:
        entries["forms_from"] = forms_from
    return Config(Path("/nowhere/dq.yaml"), ConfigFile.model_validate(entries))


def suite(*checks, **top):
    return {"datasource": "shop", "table": "orders", "checks": list(checks)} | top


def read(source, *, forms_from=None, time=THURSDAY, **parameters):
    return read_checks(source, a_config(forms_from), time, parameters)


def read_one(source, **options):
    (check,) = read(source, **options).checks
    return check


def complaint_about(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)
