"""Names and values stay text in SQL, logs, pages, XML, alerts and paths."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from tests.support.griffin_sources import connector, showing
from tests.support.project import read_csv, suite

ORDERS = "#{setValue(a=1)} application_1_2"
PLANTED = {
    "quotes": "a'b\"c`d\\'; -- %s :e",
    "markup": "<b>&amp;]]></td><at user_id=all>",
    "orders": ORDERS,
    "lines": "a\nBcc: b\r\x1b[2Jc",
    "path": "../../../../up",
    "formula": "=1+1",
}
OBEYED = re.compile(r"[$#]\{setValue\(|application_1_2|[\r\x1b]")
each_text = pytest.mark.parametrize("text", PLANTED.values(), ids=PLANTED)


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def tags_in(page):
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(page)
    return tags


def plant(desk, database, text, **config):
    """It names the suite, the check, the table and the column, and is the allowed value and part of the bad one."""
    name = database.quote(text)
    database.execute(f"CREATE TABLE {name} ({name} VARCHAR(99))")
    database.insert(name.replace("%", "%%") if database.kind != "sqlite" else name, [(text,), (f"{text}!",)])
    check = {"rule": "one_of", "name": text, "column": quoted(text), "values": [text]}
    desk.write("suite.json", suite(check, table=quoted(text), name=text))
    desk.write("dq.yaml", {"datasources": {"shop": database.datasource}} | config)


@each_text
def test_sql_keeps_its_meaning(desk, server, text):
    plant(desk, server, text)

    assert desk.run("run", "suite.json", "--format", "json") == 1, desk.out + desk.err
    (check,) = json.loads(desk.out)["checks"]
    assert check["actual"] == 1
    (part,) = desk.folder.rglob("part-*.csv")
    assert read_csv(part) == [[text], [f"{text}!"]]


@each_text
def test_every_output(desk, sqlite, webhook, text):
    text = text.replace("%s", "")
    plant(desk, sqlite, text, alerts={"default": [{"type": "feishu", "url": webhook.url, "rows": 5}]})
    webhook.reply = '{"code": 0}'
    desk.write("wrong.json", suite({"rule": text}, {"rule": "not_null", "column": "v", text: 1}))

    assert desk.run("run", "suite.json", "--format", "junit") == 1, desk.out + desk.err
    case = ElementTree.fromstring(desk.out).find("testsuite/testcase")
    assert (case.get("name") == text or "\n" in text, [child.tag for child in case]) == (True, ["failure"])
    assert desk.run("report", "-o", "report.html") == 0
    page = (desk.folder / "report.html").read_text(encoding="utf-8")
    assert tags_in(page).isdisjoint({"at"}) and "<b>&amp;" not in page
    for command in ("explain", "validate", "run"):
        for file in ("suite.json", "wrong.json"):
            desk.run(command, file)
        desk.run(command, "suite.json", "--format", "json")
        assert json.loads(desk.out)
    for command in (
        ("run", "suite.json", "--show-rows", "5"),
        ("backfill", "suite.json", "--from", "2024-03-01", "--to", "2024-03-01", "--undated", "run"),
        ("compile", "suite.json"),
        ("history",),
        ("profile", "shop", quoted(text)),
    ):
        assert desk.run(*command) in (0, 1), desk.err

    assert [shown for shown in (*desk.printed, page) if OBEYED.search(shown)] == []
    assert webhook.bodies and not any("<at" in body for body in webhook.bodies)
    assert list(desk.folder.parent.iterdir()) == [desk.folder]
    assert {file.relative_to(desk.folder).parts[:2] for file in desk.folder.rglob("part-*")} == {(".dq", "errors")}


@each_text
def test_a_measures_names(desk, text):
    desk.write("t.json", {"v": text})
    sinks = [{"name": "files", "type": "hdfs", "config": {"path": str(desk.folder / "a/b/c/d/sink")}}]
    desk.write("env.json", {"spark": {}, "sinks": [*sinks, {"name": "log", "type": "console"}]})
    measure = showing(connector("file", {"format": "json", "paths": [str(desk.folder / "t.json")]}))
    measure["evaluate.rule"]["rules"][0]["out"].append({"type": "record", "name": text})
    desk.write("measure.json", measure | {"name": text, "sinks": ["files", "log"]})

    assert desk.run("griffin", "env.json", "measure.json") in (0, 254), desk.err
    assert [shown for shown in desk.printed if OBEYED.search(shown)] == []
    assert [file for file in desk.written_files() if not {"sink", ".dq"} & set(file.parts)] == []
