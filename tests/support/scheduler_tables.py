"""Stand-ins for the exports of DolphinScheduler 3.0 to 3.2, and for its database, with some of the columns."""

import base64
import json
from itertools import count, pairwise

from tests.support.upstream_tables import HISTORY, RESULTS, create_upstream_tables

PROJECT = 13_257_000_000_000_001
"""Like the other codes here, it is too large for a double."""

_TASK = """code BIGINT, name VARCHAR(255), version INT, project_code BIGINT, task_type VARCHAR(50), task_params TEXT,
    flag INT, task_priority INT, worker_group VARCHAR(255), environment_code BIGINT, fail_retry_times INT,
    timeout_flag INT, timeout_notify_strategy INT"""
_TABLES = {
    "t_ds_version": "version VARCHAR(63)",
    "t_ds_project": "code BIGINT, name VARCHAR(255)",
    "t_ds_tenant": "tenant_code VARCHAR(64)",
    "t_ds_alertgroup": "group_name VARCHAR(255)",
    "t_ds_datasource": "name VARCHAR(64), type INT, connection_params TEXT, user_id INT",
    "t_ds_user": "user_name VARCHAR(64), user_password VARCHAR(64), user_type INT, state INT",
    "t_ds_relation_datasource_user": "user_id INT, datasource_id INT, perm INT",
    "t_ds_process_definition": """code BIGINT, name VARCHAR(255), version INT, project_code BIGINT, release_state INT,
        global_params TEXT, locations TEXT, execution_type INT, tenant_id INT, create_time DATETIME""",
    "t_ds_task_definition": _TASK,
    "t_ds_task_definition_log": f"{_TASK}, operator INT",
    "t_ds_process_task_relation": """process_definition_code BIGINT, process_definition_version INT,
        pre_task_code BIGINT, pre_task_version INT, post_task_code BIGINT, post_task_version INT, condition_type INT,
        condition_params TEXT""",
    "t_ds_schedules": """process_definition_code BIGINT, crontab VARCHAR(255), start_time DATETIME, release_state INT,
        failure_strategy INT, warning_type INT, warning_group_id INT, process_instance_priority INT""",
    "t_ds_process_instance": """process_definition_code BIGINT, schedule_time DATETIME, global_params TEXT,
        command_param TEXT""",
    "t_ds_task_instance": "task_code BIGINT, task_definition_version INT, process_instance_id INT, var_pool TEXT",
}
_ONLY_IN_3_2 = {"t_ds_project_parameter": "project_code BIGINT, param_name VARCHAR(255), param_value VARCHAR(255)"}

_codes = count(13_257_034_718_912_001, 2)


def parameters(direct="IN", **values):
    return [{"prop": name, "direct": direct, "type": "VARCHAR", "value": value} for name, value in values.items()]


def task(name, params, task_type="DATA_QUALITY"):
    return {
        "code": next(_codes),
        "name": name,
        "version": 1,
        "taskType": task_type,
        "taskParams": params,
        "flag": "YES",
        "taskPriority": "HIGH",
        "workerGroup": "etl",
        "environmentCode": -1,
        "failRetryTimes": 0,
        "timeoutFlag": "CLOSE",
        "timeoutNotifyStrategy": None,
    }


def workflow(name, *tasks, project=PROJECT, global_parameters=()):
    """One item of an export, whose tasks run one after another."""
    code = next(_codes)
    definition = {"code": code, "name": name, "version": 1, "projectCode": project, "releaseState": "ONLINE"}
    definition |= {"globalParams": json.dumps(list(global_parameters)), "executionType": "SERIAL_WAIT"}
    definition |= {"locations": json.dumps([{"taskCode": item["code"], "x": 1, "y": 2} for item in tasks])}
    relations = [
        {"processDefinitionCode": code, "processDefinitionVersion": 1, "conditionType": "NONE", "conditionParams": {}}
        | {"preTaskCode": before, "preTaskVersion": int(before > 0), "postTaskCode": after, "postTaskVersion": 1}
        for before, after in pairwise([0, *(item["code"] for item in tasks)])
    ]
    schedule = {"processDefinitionCode": code, "crontab": "0 30 9 * * ? *", "startTime": "2024-01-01 00:00:00"}
    schedule |= {"releaseState": "OFFLINE", "failureStrategy": "CONTINUE", "warningType": "FAILURE"}
    return {
        "processDefinition": definition,
        "processTaskRelationList": relations,
        "taskDefinitionList": [item | {"projectCode": project} for item in tasks],
        "schedule": schedule | {"warningGroupId": 1, "processInstancePriority": "MEDIUM"},
    }


def encoded(password, salt="!@#$%^&*"):
    return base64.b64encode(salt.encode() + base64.b64encode(password.encode())).decode()


def without_password(database):
    return f"{database.kind}://{database.user}@{database.address}/{database.name}"


class SchedulerTables:
    def __init__(self, database, release):
        self.database, self.release, self._ids = database, release, count(100)
        self._tables = _TABLES | (_ONLY_IN_3_2 if release.startswith("3.2") else {})
        for name, columns in self._tables.items():
            database.create(name, f"id INT PRIMARY KEY, {columns}")
        create_upstream_tables(database)
        self.reset()

    @property
    def table_names(self):
        return [*self._tables, RESULTS, HISTORY]

    def reset(self):
        for name in self.table_names:
            self.database.execute(f"DELETE FROM {name}")
        self.add("t_ds_version", version="3.3.0" if self.release == "3.2.2" else self.release)  # as 3.2.2 has it
        self.add("t_ds_project", code=PROJECT, name="sales")
        self.add("t_ds_tenant", id=1, tenant_code="etl")
        self.add("t_ds_alertgroup", id=1, group_name="on call")

    def add(self, table, **row):
        row = {"id": next(self._ids)} | row
        self.database.insert(table, [row])
        return row["id"]

    def add_datasource(self, id, name, database, **params):
        address = f"jdbc:{database.kind}://{database.address}"
        usual = {"user": database.user, "password": database.password, "address": address, "database": database.name}
        text = json.dumps(usual | {"jdbcUrl": f"{address}/{database.name}"} | params)
        self.add("t_ds_datasource", id=id, name=name, type=int(database.kind != "mysql"), connection_params=text)

    def add_workflow(self, exported):
        given = exported["processDefinition"]
        self.add(
            "t_ds_process_definition",
            code=given["code"],
            name=given["name"],
            version=1,
            project_code=given["projectCode"],
            global_params=given["globalParams"],
            locations=given["locations"],
            release_state=1,
            execution_type=1,
            tenant_id=1,
            create_time="2024-01-01 00:00:00",
        )
        for item in exported["taskDefinitionList"]:
            self.add_task(item)
        owner = {"process_definition_code": given["code"]}
        for relation in exported["processTaskRelationList"]:
            self.add(
                "t_ds_process_task_relation",
                **owner | {"process_definition_version": 1, "condition_type": 0, "condition_params": "{}"},
                pre_task_code=relation["preTaskCode"],
                pre_task_version=relation["preTaskVersion"],
                post_task_code=relation["postTaskCode"],
                post_task_version=1,
            )
        self.add(
            "t_ds_schedules",
            **owner | {"crontab": "0 30 9 * * ? *", "start_time": "2024-01-01 00:00:00", "release_state": 1},
            failure_strategy=1,
            warning_type=2,
            warning_group_id=1,
            process_instance_priority=2,
        )
        return exported

    def add_task(self, item):
        row = {"code": item["code"], "name": item["name"], "version": 1, "project_code": item["projectCode"]}
        row |= {"task_type": item["taskType"], "task_params": json.dumps(item["taskParams"]), "flag": 1}
        row |= {"task_priority": 1, "worker_group": "etl", "environment_code": -1, "timeout_flag": 0}
        self.add("t_ds_task_definition", **row, fail_retry_times=item["failRetryTimes"])
        self.add("t_ds_task_definition_log", **row, fail_retry_times=item["failRetryTimes"], operator=1)

    def add_run(self, exported, time, actual, state, *, series=None, expected=0, start=None):
        """Of the workflow's last task, judged by `actual - expected > 0`. `series` is a code and a statistic's name."""
        parent = self.add(
            "t_ds_process_instance",
            process_definition_code=exported["processDefinition"]["code"],
            schedule_time=time,
            command_param=json.dumps({"StartParams": json.dumps(start)} if start else {}),
        )
        code = exported["taskDefinitionList"][-1]["code"]
        run = self.add("t_ds_task_instance", task_code=code, task_definition_version=1, process_instance_id=parent)
        both = {"process_definition_id": 0, "task_instance_id": run, "statistics_value": actual, "create_time": time}
        judged = {"comparison_value": expected, "check_type": 1, "operator": 3, "threshold": 0, "state": state}
        self.database.insert(RESULTS, [both | judged | {"process_instance_id": parent, "user_id": 1}])
        if series:
            filed = {"rule_id": 10, "unique_code": series[0], "statistics_name": series[1], "data_time": time}
            self.database.insert(HISTORY, [both | filed])
