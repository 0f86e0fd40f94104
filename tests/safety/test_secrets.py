"""No part of a password gets out, wherever it is given and however a command ends."""

import json
import logging
from dataclasses import replace
from urllib.parse import quote

import pytest

from dq_application.__main__ import main as run_job
from dq_application.application import DataQualityApplication
from dq_task.doctor.findings import Finding, State
from dq_task.text import url_without_secrets
from tests.support.databases import url_with_login
from tests.support.datavines import connector as datavines_connector
from tests.support.datavines import job, metric
from tests.support.griffin_sources import connector, showing
from tests.support.project import suite

# No quoting or URL-encoding changes these, and a parser that cuts the password short still shows one.
PARTS = ("zq7head", "zq7mid", "zq7tail")
PASSWORD = "zq7head@/zq7mid #?&;'\"\\%zq7tail"
ENCODED = quote(PASSWORD, safe="")
NOT_NULL = {"rule": "not_null", "column": "v"}
BAD_SQL = {"rule": "sql", "query": "SELECT nothing FROM t", "fail_when": "actual > 0"}
COMMANDS = [
    ("run", "suite.json"),
    ("run", "suite.json", "--format", "junit"),
    ("compile", "suite.json"),
    ("explain", "suite.json"),
    ("validate", "suite.json", "--connect"),
    ("profile", "shop", "t"),
    ("history",),
    ("report", "-o", "report.html"),
    ("alerts",),
]


@pytest.fixture
def leaks(desk, webhook, caplog, monkeypatch):
    no_spark = Finding(State.SKIP, "starting it takes long")
    monkeypatch.setattr("dq_task.doctor.examination.try_own_spark", lambda *_: no_spark)
    caplog.set_level(logging.INFO, "dq_task")

    def leaks(*more):
        texts = [*desk.traces(), caplog.text, *webhook.bodies, *map(str, more)]
        return [text[max(0, at - 200) : at + 50] for text in texts for at in map(text.lower().find, PARTS) if at >= 0]

    return leaks


def configure(desk, webhook, **keys):
    desk.write("suite.json", suite(NOT_NULL, BAD_SQL))
    desk.write("dq.yaml", {"alerts": {"default": [{"type": "webhook", "url": webhook.url}]}} | keys)


def small_table(desk):
    desk.write("t.json", {"v": None, "k": 1})
    desk.write("files.json", suite(NOT_NULL, table="t.json"))
    return {"shop": {"path": "."}}


@pytest.mark.parametrize("fault", ["none", "wrong password", "refused port"])
def test_a_datasource(desk, leaks, webhook, server, closed, fault):
    server.create("t", "v INT", [(None,)])
    login = server.reader("t", password=PASSWORD)
    changes = {"wrong password": {"password": f"{PASSWORD}x"}, "refused port": {"port": int(closed.split(":")[1])}}
    login = replace(login, **changes.get(fault, {}))
    configure(desk, webhook, datasources={"shop": url_with_login(login)})
    desk.write("job.json", job(datavines_connector(login), metric("column_null", "count eq 0", column="v")))
    jdbc = {"url": f"jdbc:{login.kind}://{login.address}/{login.name}", "user": login.user, "password": login.password}
    desk.write("env.json", {"spark": {}, "sinks": [{"type": "console", "config": {}}]})
    desk.write("measure.json", showing(connector("jdbc", jdbc | {"tablename": "t"})))

    for command in COMMANDS:
        desk.run(*command)
    desk.run("doctor")
    statuses = [desk.run("run", "job.json"), desk.run("griffin", "env.json", "measure.json")]

    assert statuses == ([1, 0] if fault == "none" else [3, 251])
    assert webhook.bodies
    assert leaks() == []


MISWRITTEN = [
    "mysql://ann:{raw}@{at}/shop",
    "postgresql://ann:{raw}@{at}/shop",
    "mysql://ann:{encoded}@{at}x/shop",
    "mysql://ann:{encoded}@[{at}/shop",
    "mysql://ann:{encoded}@{at}",
    "mysqll://ann:{encoded}@{at}/shop",
    "mysql:/ann:{encoded}@{at}/shop",
    "ann:{encoded}@{at}/shop",
    "jdbc:mysql://{at}/shop?user=ann&password={raw}",
    "jdbc:mysql://{at}/shop?user=ann&password=zq7head&zq7tail",
    "jdbc:mysql://{at}/shop?user=ann&Password={encoded}",
    "jdbc:mysql://{at}/shop;user=ann;password={encoded}",
    "jdbc:postgresql://{at}/shop?user=ann&sslpassword={encoded}",
    "jdbc:mysql://{at}/shop?user=ann&trustCertificateKeyStorePassword={encoded}",
    "jdbc:sqlserver://{at};user=ann;password={encoded};encrypt=maybe",
    "jdbc:oracle:thin:ann/{encoded}@{at}:shop",
    "jdbc:unheard://{at}/shop?pwd={encoded}",
]


@pytest.mark.parametrize("url", MISWRITTEN)
def test_a_url_of_any_shape(desk, leaks, webhook, closed, url):
    url = url.format(raw=PASSWORD, encoded=ENCODED, at=closed)
    configure(desk, webhook, datasources={"shop": url})
    desk.run("compile", "suite.json")
    statuses = {desk.run(command, "suite.json", "--engine", "embedded") for command in ("run", "explain")}
    configure(desk, webhook, datasources=small_table(desk), store=url)
    statuses |= {desk.run("run", "files.json"), desk.run("history")}

    assert statuses <= {2, 3}
    assert leaks() == []


@pytest.mark.parametrize(
    "text",
    [
        "datasources: {shop: {url: 'mysql://ann@AT/shop', password: *zq7head}}",
        "datasources: {shop: {url: 'mysql://ann@AT/shop', password: !zq7head}}",
        "datasources: {shop: {url: 'mysql://ann@AT/shop', password: zq7head,zq7tail}}",
        "datasources: {shop: {url: 'mysql://ann@AT/shop', password:zq7head}}",
        "datasources: {shop: {url: 'mysql://ann@AT/shop', password: [zq7head]}}",
        "datasources: {shop: {url: 'mysql://ann@AT/shop', pasword: zq7head}}",
        "datasources: ['mysql://ann:zq7head@AT/shop']",
        "datasources: {shop:mysql://ann:zq7head@AT/shop}",
        "alerts: {default: [{type: 'http://AT/?key=zq7head'}]}",
        "spark: {conf: ['spark.hadoop.fs.s3a.secret.key=zq7head']}",
        "spark: {conf: {spark.hadoop.fs.s3a.secret.key=zq7head}}",
    ],
)
def test_a_slip_in_the_yaml_around_it(desk, leaks, closed, text):
    desk.write("dq.yaml", {})
    desk.write("suite.json", suite(NOT_NULL))
    (desk.folder / "dq.yaml").write_text(text.replace("AT", closed))

    assert desk.run("run", "suite.json") == 2
    assert leaks() == []


@pytest.mark.parametrize("is_right", [True, False])
def test_the_store(desk, leaks, webhook, server, is_right):
    login = server.reader(password=PASSWORD)  # it may log in, but not make the tables
    store = url_with_login(login if is_right else replace(login, password=f"{PASSWORD}x"))
    configure(desk, webhook, datasources=small_table(desk), store=store)

    assert [desk.run("run", "files.json", "--format", "json"), desk.run("history")] == [3, 3]
    desk.run("doctor")
    assert leaks() == []


@pytest.mark.parametrize("is_up", [True, False])
def test_alert_channels(desk, leaks, webhook, closed, is_up):
    at = f"127.0.0.1:{webhook.server_port}" if is_up else closed
    webhook.status, webhook.reply = 500, json.dumps({"errcode": 1, "errmsg": PASSWORD})
    mail = {"type": "email", "sender": "dq@example.com", "to": ["ann@example.com"]}
    channels = [
        {"type": "wecom", "url": f"http://{at}/send?key={ENCODED}"},
        {"type": "dingtalk", "url": f"http://{at}/send?access_token={ENCODED}", "secret": PASSWORD},
        {"type": "feishu", "url": f"http://{at}/hook/{ENCODED}", "secret": PASSWORD},
        {"type": "webhook", "url": f"http://ann:{ENCODED}@{at}/", "headers": {"token": f"{PASSWORD}\n"}},
        {**mail, "url": f"smtp://ann:{ENCODED}@{closed}"},
        f"json://ann:{ENCODED}@{at}/",
        f"unheard://ann:{ENCODED}@{at}/",
    ]
    configure(desk, webhook, datasources=small_table(desk), alerts={"default": channels})

    assert desk.run("run", "files.json", "--format", "json") == 1
    desk.run("alerts")
    desk.run("doctor", "--alerts")
    assert bool(webhook.bodies) == is_up
    assert leaks() == []


def test_spark_settings(desk, leaks, webhook):
    """This spark-submit keeps its arguments, and fails."""
    (launcher := desk.folder / "spark/bin/spark-submit").parent.mkdir(parents=True)
    launcher.write_text(f'#!/bin/sh\necho "$@" > {desk.folder}/arguments\nexit 1\n')
    launcher.chmod(0o700)
    names = ("hadoop.fs.s3a.secret.key", "ssl.keyPassword", "hadoop.fs.oss.accessKeySecret", "executorEnv.API_TOKEN")
    conf = {f"spark.{name}": PASSWORD for name in (*names, "hadoop.fs.azure.account.key.lake", "executorEnv.DB_PWD")}
    conf["spark.hadoop.javax.jdo.option.ConnectionURL"] = f"jdbc:mysql://meta/hive?password={ENCODED}"
    conf["spark.sql.catalog.lake.uri"] = f"postgresql://ann:{ENCODED}@meta/lake"
    spark = {"home": str(desk.folder / "spark"), "master": "local[1]", "conf": conf}
    # A named cluster is launched even if this process has a Spark of its own.
    datasources = {"shop": small_table(desk)["shop"] | {"cluster": "prod"}}
    configure(desk, webhook, datasources=datasources, clusters={"prod": spark})

    assert [desk.run("compile", "files.json"), desk.run("run", "files.json")] == [0, 3]
    assert "local[1]" in (desk.folder / "arguments").read_text()
    assert leaks() == []


@pytest.mark.parametrize("written", [ENCODED, PASSWORD], ids=["encoded", "raw"])
@pytest.mark.parametrize("place", ["http sink", "mongodb sink", "es.nodes", "es login", "env"])
def test_griffins_other_servers(desk, leaks, webhook, closed, place, written):
    configure(desk, webhook, datasources=small_table(desk))
    url = f"http://ann:{written}@{closed}"
    sinks = {
        "http sink": {"type": "elasticsearch", "config": {"api": f"{url}/griffin/_doc", "retry": 0}},
        "mongodb sink": {
            "type": "mongodb",
            "config": {"url": url.replace("http", "mongodb"), "database": "a", "collection": "b"}
            | {"retry": 0, "over.time": "50ms"},
        },
    }
    options = {
        "es.nodes": {"es.nodes": url},
        "es login": {"es.nodes": closed, "es.net.http.auth.user": "ann", "es.net.http.auth.pass": written},
    }
    source = connector("file", {"format": "json", "paths": [str(desk.folder / "t.json")]})
    if place in options:
        source = connector("elasticsearch", {"paths": ["t"], "options": options[place] | {"es.http.retries": "0"}})
    desk.write("env.json", {"spark": {}, "sinks": [{"name": "out", **sinks.get(place, {"type": "console"})}]})
    desk.write("measure.json", showing(source) | {"sinks": ["out"]})

    assert desk.run("griffin", f"{url}/env.json" if place == "env" else "env.json", "measure.json") in (251, 254)
    assert leaks() == []


@pytest.mark.parametrize(
    "settings",
    [
        {"sasl.username": "ann", "sasl.password": PASSWORD},
        {"sasl.jaas.config": f'a.PlainLoginModule required username="ann" password="{ENCODED}";'},
        {"sasl.jaas.config": f'a.PlainLoginModule required username="ann" password="{PASSWORD}";'},
        {"ssl.key.password": PASSWORD, "ssl.key.pem": PASSWORD, "security.protocol": "ssl"},
        {"sasl.pasword": PASSWORD},
    ],
)
def test_kafka(desk, leaks, closed, monkeypatch, settings):
    monkeypatch.setattr("dq_task.griffin.streaming.kafka.PATIENCE_SECONDS", 0.1)
    client = {"bootstrap.servers": closed, "security.protocol": "sasl_plaintext", "sasl.mechanism": "PLAIN"} | settings
    measure = showing(connector("kafka", {"topics": "t", "kafka.config": client})) | {"process.type": "streaming"}
    measure["data.sources"][0]["checkpoint"] = {"time.range": ["-5m", "0"]}
    desk.write("env.json", {"spark": {"batch.interval": "1s", "process.interval": "1s"}, "sinks": []})
    desk.write("measure.json", measure)

    assert desk.run("griffin", "env.json", "measure.json", "--until-idle") in (1, 254)
    assert "kafka" in desk.err.lower()
    assert leaks() == []


@pytest.mark.parametrize(
    "url, shown",
    [
        ("https://ann:a/b#c@livy:8998/x?token=d", "https://livy:8998/x"),
        ("https://files/env.json?token=a@b", "https://…"),
        ("conf@2/env.json", "conf@2/env.json"),
    ],
)
def test_a_url_in_a_message(url, shown):
    assert url_without_secrets(url) == shown


@pytest.fixture
def crashing(monkeypatch):
    def crash(*_):
        raise RuntimeError(PASSWORD) from KeyError(ENCODED)

    monkeypatch.setattr(DataQualityApplication, "run", crash)


def test_a_traceback_has_places_and_kinds_but_no_texts(desk, leaks, webhook, crashing):
    configure(desk, webhook, datasources=small_table(desk))

    assert desk.run("run", "files.json") == 3
    assert all(word in desk.err for word in ("KeyError", "in crash", "RuntimeError"))
    assert leaks() == []


def test_a_job_that_crashes_alone(desk, leaks, webhook, crashing, capsys):
    configure(desk, webhook, datasources=small_table(desk))
    desk.run("compile", "files.json")

    assert run_job([desk.out]) == 1
    assert leaks(capsys.readouterr()) == []
