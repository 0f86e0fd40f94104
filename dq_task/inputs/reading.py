"""Tells the formats apart."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from dq_task.check import CheckFile
from dq_task.errors import InputError
from dq_task.inputs.documents import Document, Source, load_document

if TYPE_CHECKING:
    from dq_task.configuration.config import Config


def read_checks(source: Source | Document, config: Config, time: datetime, parameters: Mapping[str, str]) -> CheckFile:
    document = load_document(source)
    keys = document.values.keys()
    if keys & {"ruleId", "ruleInputParameter", "taskParams"}:
        from dq_task.inputs.forms import read_form

        return read_form(document, config, time, parameters)
    if keys & {"data.sources", "evaluate.rule", "process.type"}:
        raise InputError(f"{document.label}: this is a measure of Apache Griffin's; run it with dq griffin ENV MEASURE")
    if keys & {"checks", "datasource", "table", "tables", "sets", "include"}:
        from dq_task.inputs.suites import read_suite

        return read_suite(document, config, time, parameters)
    if "parameter" in map(str.lower, keys):
        from dq_task.inputs.datavines import read_datavines_job

        return read_datavines_job(document, config, time, parameters, document.is_sent)
    if "spark" in keys and keys <= {"spark", "sinks", "griffin.checkpoint"}:
        raise InputError(f"{document.label}: this is an env file of Apache Griffin's; it is for dq griffin ENV MEASURE")
    if keys & {"readers", "writers"}:
        raise InputError(f"{document.label}: this is a compiled job; run it with python -m dq_application")
    raise InputError(
        f"{document.label}: this is neither a suite, which has `checks`, "
        "nor a task form, which has `ruleId` and `ruleInputParameter`, nor a Datavines job, which has `parameter`"
    )
