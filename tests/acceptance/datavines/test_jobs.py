"""A job's connectors, its other keys, and the ways in which it arrives."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import pytest
import requests

from dq_task.errors import InputError
from dq_task.runner.preparation import prepare
from tests.support.datavines import connector, job, metric
from tests.support.project import DQ, bad_rows
from tests.support.servers import HOST, free_port, serving

PASSWORD = "s3cr3t&${env:HOME}密"
NO_NULLS = metric("column_null", "count eq 0", column="v")
COLUMNS, ROWS = "phone VARCHAR(11), v INT", [("13800138000", None), ("13900139000", 1)]


@contextmanager
def serve(folder, datasources):
    (folder / "dq.yaml").write_text(json.dumps({"datasources": datasources}))
    port = free_port()
    url, command = f"http://{HOST}:{port}/api", [DQ, "serve", "--port", str(port), "--config", folder / "dq.yaml"]

    def post(task, **options):
        return requests.post(f"{url}/run", json=task, params=options, headers={"token": "t0ken-t0ken"}, timeout=60)

    def is_up():
        requests.get(f"{url}/health", timeout=30).raise_for_status()

    with serving(command, folder / "log", is_up, signal.SIGTERM, env=os.environ | {"DQ_ADMIN_TOKEN": "t0ken-t0ken"}):
        yield post


def test_an_early_job_on_a_file_runs_from_standard_input_without_dq_yaml(tmp_path):
    (tmp_path / "export.txt").write_text("编号,行业\n1,钢铁\n2,钢铁\n", encoding="utf-8")
    file = {"table_name": "firms", "path": "export.txt", "schema": "id,industry"}
    item = metric("column_duplicate", "count lt 1.0", table="firms", column="industry", metric_database="data")
    task = {"name": "t", "parameter": {**item, "connectorParameter": {"type": "file", "parameters": file}}}
    command = [DQ, "run", "-", "--format", "json"]
    done = subprocess.run(command, input=json.dumps(task), cwd=tmp_path, capture_output=True, text=True, timeout=120)
    (check,) = json.loads(done.stdout)["checks"]
    assert (done.returncode, check["actual"], check["notes"]) == (1, 1, ["Not acted on: metric_database."])


def test_json_in_strings_and_any_letter_case(values, mariadb):
    mariadb.create("t", COLUMNS, ROWS)
    login = {key.upper(): value for key, value in connector(mariadb)["parameters"].items()}
    item = {"METRICTYPE": "Column_Null", "metric_parameter": '{"Table": "t", "COLUMN": "v", "filter": ""}'}
    source = {"Type": "MySQL", "parameters": json.dumps(login | {"PORT": int(login["PORT"])})}
    parameter = {"connectorparameter": source, "connectorParameter2": None, "metricParameterList": json.dumps([item])}
    assert values({"Name": "n", "Parameter": json.dumps(parameter)}) == [1]


@pytest.mark.parametrize(
    "kind, parameters, url, table",
    [
        ("oracle", {"sid": "orcl"}, "jdbc:oracle:thin:@//db:1521/orcl", "sales.t"),
        ("sqlserver", {"schema": "dbo"}, "jdbc:sqlserver://db:1433;databaseName=sales", "dbo.t"),
        ("trino", {"catalog": "hive", "properties": "SSL=true"}, "jdbc:trino://db:443/hive/sales?SSL=true", "t"),
        ("starrocks", {"port": 9031}, "jdbc:starrocks://db:9031/sales", "t"),
    ],
)
def test_other_databases_compile_to_their_own_urls(tmp_path, kind, parameters, url, table):
    (tmp_path / "dq.yaml").write_text("{}")
    source = {"type": kind, "parameters": {"host": "db", "database": "shop", "user": "u", **parameters}}
    task = job(source, metric("table_row_count", database="sales"))
    (reader,) = prepare(task, config=tmp_path / "dq.yaml").compiled.job.readers
    assert (reader.database.jdbc_url, reader.table) == (url, table)


def test_what_is_not_acted_on_is_named_once(run, mariadb):
    mariadb.create("t", COLUMNS, ROWS)
    source = connector(mariadb, properties="useUnicode=true&useSSL=false&allowLoadLocalInfile=false")
    misspelt = metric("table_row_count", filtre="v = 1")
    settings = {"retryTimes": 2, "errorDataStorageType": "file", "engineParameter": {}, "env": None}
    notes = {check.check.notes for check in run(job(source, misspelt, misspelt, **settings)).checks}
    assert notes == {
        (
            "Not acted on: retryTimes, errorDataStorageType, useUnicode, allowLoadLocalInfile, filtre. "
            "dq.yaml says where results, error rows and alerts go, and your scheduler retries and times out.",
        )
    }


@pytest.mark.parametrize("password", [PASSWORD, f"{PASSWORD}-wrong"], ids=["right", "wrong"])
def test_a_password_is_written_nowhere(embedded, server, webhook, password):
    server.create("t", COLUMNS, ROWS)
    source = connector(replace(server.reader("t", password=PASSWORD), password=password))
    mail = [{"type": "email", "config": {"passwd": PASSWORD}}]
    item = metric("column_null", "count eq 0", column="v", password=PASSWORD)
    (embedded.folder / "job.json").write_text(json.dumps(job(source, item, notificationParameters=mail)))
    (embedded.folder / "dq.yaml").write_text(f"alerts: {{default: [{{type: webhook, url: '{webhook.url}'}}]}}")
    commands = (["run"], ["run", "--format", "json"], ["compile"], ["explain"])
    done = [embedded.command(DQ, *command, "job.json") for command in commands]
    status = 1 if password == PASSWORD else 3
    assert [each.returncode for each in done[:3]] == [status, status, 0]
    assert webhook.bodies
    kept = [file.read_bytes().decode("latin-1") for file in (embedded.folder / ".dq").rglob("*") if file.is_file()]
    assert not [text for text in (*(d.stdout + d.stderr for d in done), *webhook.bodies, *kept) if "s3cr3t" in text]


def test_the_sensitive_columns_of_the_same_place_in_dq_yaml_apply(run, place):
    place.create("t", COLUMNS, ROWS)
    config = {"datasources": {"shop": {**place.datasource, "sensitive": ["phone"]}}}
    largest = metric("custom_aggregate_sql", actual_aggregate_sql="select max(phone) from t")
    nulls, phone = run(job(connector(place), NO_NULLS, largest), config).checks
    assert (bad_rows(nulls), phone.outcome, phone.actual) == ([{"phone": "***", "v": ""}], "passed", None)


def test_a_sensitive_column_stays_masked_under_another_name(run, csv, engine):
    csv.create("t", COLUMNS, ROWS)
    config = {"datasources": {"shop": {**csv.datasource, "sensitive": ["phone"]}}}
    (check,) = run(job(connector(csv, schema="电话 1, v"), NO_NULLS), config, engine).checks
    assert bad_rows(check) == [{"电话 1": "***", "v": ""}]


def test_a_connector_with_no_user_takes_the_login_in_dq_yaml(values, mariadb):
    mariadb.create("t", COLUMNS, ROWS)
    task = job(connector(mariadb, user="", password=""), NO_NULLS)
    assert values(task, config={"datasources": {"shop": mariadb.datasource}}) == [1]


def test_a_job_sent_to_the_server_reaches_only_what_dq_yaml_does(tmp_path, mariadb, postgres, csv):
    for place in (mariadb, postgres, csv):
        place.create("t", COLUMNS, ROWS)
    mariadb.create("private", COLUMNS, ROWS)
    login = mariadb.reader("t")
    shop = {"url": str(login), "user": login.user, "password": login.password}
    (tmp_path / "other.csv").write_text("v\n1\n")
    (csv.path / "link.csv").symlink_to(tmp_path / "other.csv")
    (tmp_path / "job.json").write_text(json.dumps(job(connector(postgres), NO_NULLS)))
    outside = [connector(csv, path=str(path)) for path in (csv.path / "../other.csv", csv.path / "link.csv")]
    with serve(tmp_path, {"shop": shop, "lake": csv.datasource}) as post:
        assert [post(job(connector(place), NO_NULLS)).status_code for place in (mariadb, csv)] == [409, 409]
        assert post(job(connector(mariadb), metric("table_row_count", table="private"))).status_code == 502
        for source in (connector(postgres), *outside):
            answer = post(job(source, NO_NULLS))
            assert answer.status_code == 422
            assert "reads only what a datasource in dq.yaml leads to" in answer.json()["error"]
        assert post({}, file="job.json").status_code == 409


@pytest.mark.parametrize(
    "parameters, item, complaint",
    [
        ({"properties": "allowLoadLocalInfile=true"}, NO_NULLS, "properties: allowLoadLocalInfile is refused"),
        ({"properties": "ssl=true&socketFactory=a.B"}, NO_NULLS, "properties: socketFactory is refused"),
        ({"properties": "ssl_ca=ca.pem"}, NO_NULLS, "properties: ssl_ca is refused"),
        ({"properties": "password=a&s3cr3t"}, NO_NULLS, "properties: must look like"),
        ({"host": "me:s3cr3t@localhost"}, NO_NULLS, "host: must be one host's name"),
        ({"port": "s3cr3t"}, NO_NULLS, "port: must be a number"),
        ({}, metric("table_row_count", pre_sql="SET @a = 1"), "metricParameter.pre_sql: is refused"),
        ({}, metric("table_row_count", post_sql="DELETE FROM t"), "metricParameter.post_sql: is refused"),
        ({}, metric("custom_aggregate_sql", actual_aggregate_sql="DELETE FROM t"), "the SQL must only read"),
        ({}, metric("custom_aggregate_sql", actual_aggregate_sql="SELECT 1, 2"), "none of them is named actual_value"),
        ({}, metric("table_row_count", filter="1) OR (1"), "filter: the SQL cannot be read"),
        ({}, metric("column_in_enums", column="v", enum_list="a,b"), "enum_list: must be SQL values"),
        ({}, metric("column_nul"), "Did you mean column_null? To define it, give a SQL template"),
        ({}, metric("column_null"), "metricParameterList[0].metricParameter.column: is missing"),
        ({}, metric("table_row_count", "count ge 1"), "operator: ge is not an operator"),
        ({}, metric("table_row_count", "diff eq 1", "fix_value"), "expectedParameter.expected_value: is missing"),
        ({}, metric("table_row_count", "diff eq 1", "target_table_total_rows"), "table2: is missing"),
        ({}, metric("table_row_count", data_time="now()"), "data_time: must be a time"),
    ],
)
def test_wrong_input_is_refused_by_name(run, mariadb, parameters, item, complaint):
    with pytest.raises(InputError) as refusal:
        run(job(connector(mariadb, **parameters), item))
    assert complaint in str(refusal.value)
    assert "s3cr3t" not in str(refusal.value)


def test_a_job_that_cannot_mean_anything_here_is_refused(run, csv):
    csv.create("t", COLUMNS, ROWS)
    times = [metric("table_row_count", data_time=day) for day in ("2024-03-13", "2024-03-14")]
    for task, complaint in (
        (job({"type": "mongodb", "parameters": {}}, NO_NULLS), "the connector mongodb is not supported"),
        (job(connector(csv)), "a job with none would always pass"),
        (job(connector(csv, schema="a,b,c"), NO_NULLS), "schema: names 3 columns, and the file has 2"),
        (job(connector(csv), metric("table_row_count", table="u")), "has only the table t, not u"),
        (job(connector(csv), *times), "a run has one business time"),
    ):
        with pytest.raises(InputError, match=complaint):
            run(task)
