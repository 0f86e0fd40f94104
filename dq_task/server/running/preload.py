"""Imported only by the process that workers are forked from, so that each starts with all of this loaded."""

import gc
from contextlib import suppress
from importlib import import_module

from dq_application.startup import tune_process

_MODULES = (
    "dq_task.server.running.performing",
    "dq_application.dialects.mysql",
    "dq_application.dialects.postgresql",
    "dq_application.engines.embedded.files",
    "dq_application.sources.databases.spool",
    "dq_task.inputs.forms",
    "dq_task.inputs.suites",
    "dq_task.inputs.yaml_values",
    "dq_task.store.past_results",
    "dq_task.store.waivers",
    "duckdb",
    "pyarrow",
    "pymysql",
    "psycopg",
    "sqlalchemy.dialects.mysql",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
)

tune_process()  # before SQLGlot loads
import_module("dq_application.application").keep_between_jobs()
for _name in _MODULES:
    with suppress(ImportError):  # the run that needs it will say so
        import_module(_name)
import_module("dq_task.rules.registry").built_in_rules()
gc.freeze()
