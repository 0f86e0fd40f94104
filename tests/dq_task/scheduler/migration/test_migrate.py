import base64
import hashlib
import json
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from dq_application.job.database import Database
from dq_task.configuration.config import load_config
from dq_task.store import carried_rows
from tests.support.forms import NULL, ROW_COUNT, UNIQUENESS, form
from tests.support.scheduler import run_shell_node
from tests.support.scheduler_tables import PROJECT, encoded, parameters, task, without_password, workflow
from tests.support.upstream_tables import HISTORY, RESULTS

NULLS = form(NULL, src_field="v")
COUNTS = base64.b64encode(hashlib.sha256(b"t0110table_count.totalnull").digest()).decode().upper(), "table_count.total"
"""The series of an unfiltered row count on `t`, in 3.1."""


def daily(params=NULLS, **options):
    return workflow("daily", task("check", params), **options)


def counting(condition, **local):
    return form(ROW_COUNT, src_filter=condition) | {"localParams": parameters(**local)}


def stored(site, columns, table=RESULTS):
    return site.store.rows(f"SELECT {columns} FROM {table} ORDER BY 1")


@pytest.mark.parametrize("kind", ["mariadb_server", "postgres_server"])
def test_a_select_grant_is_enough_and_the_session_is_read_only(new_site, kind, request, monkeypatch):
    site = new_site(server=request.getfixturevalue(kind))
    site.scheduler.add_run(site.scheduler.add_workflow(daily()), "2024-03-13 09:30:00", 1, 2)
    reader = site.scheduler.database.reader(*site.scheduler.table_names, password="p$x@1#%2F+ q")
    site.url = without_password(reader)
    monkeypatch.setenv("DQ_SCHEDULER_PASSWORD", reader.password)
    with site.scheduler.database.statements() as sent:
        assert site.migrate()[0] == 0
    read_only = next(number for number, sql in enumerate(sent) if "READ ONLY" in sql)
    assert not any("t_ds_" in sql for sql in sent[:read_only])
    assert stored(site, "statistics_value, state") == [(1, 2)]

    monkeypatch.setenv("DQ_SCHEDULER_PASSWORD", "not-the-password")
    status, printed = site.migrate()
    assert (status, "cannot be read" in printed, "not-the-password" in printed) == (2, True, False)


@pytest.mark.parametrize("route", ["database", "export"])
def test_the_rest_of_the_workflow_stays_under_the_names_of_3_3(site, route):
    load = task("load", {"rawScript": "echo '装载 ${day}'", "localParams": [], "ratio": 0.1}, "SHELL")
    child = task("child", {"processDefinitionCode": 2**62 + 1}, "SUB_PROCESS")
    exported = workflow("../日报 $(id)", load, child, task("/etc/检查", NULLS))
    site.scheduler.add_workflow(exported)
    status, printed = site.migrate(*([site.export(exported)] if route == "export" else []))

    document, given = site.written(exported), exported["processDefinition"]
    tasks = {item["name"]: item for item in document["taskDefinitionList"]}
    assert status == 0
    assert document["workflowDefinition"].items() >= given.items()
    assert tasks["load"].items() >= load.items()
    assert (tasks["child"]["taskType"], tasks["child"]["taskParams"]) == (
        "SUB_WORKFLOW",
        {"workflowDefinitionCode": 2**62 + 1},
    )
    old = exported["taskDefinitionList"][-1]
    assert {key for key in old if old[key] != tasks["/etc/检查"][key]} == {"taskType", "taskParams"}
    assert [
        (edge["workflowDefinitionCode"], edge["preTaskCode"], edge["postTaskCode"], edge["conditionParams"])
        for edge in document["workflowTaskRelationList"]
    ] == [
        (given["code"], edge["preTaskCode"], edge["postTaskCode"], {}) for edge in exported["processTaskRelationList"]
    ]
    schedule = {"releaseState": "OFFLINE", "warningType": "FAILURE", "workflowInstancePriority": "MEDIUM"}
    assert document["schedule"].items() >= schedule.items()
    assert (site.out / f"checks/id-{given['code']}/etc-{old['code']}.json").exists()
    assert "by their old codes. Open each and choose again. ../日报 $(id) / child" in printed


def test_secrets_go_to_private_files(site):
    password, place = "p$x@1 ${env:HOME}\"'密", Database("postgresql", "dw", "db", 5432, "${env:USER}")
    site.scheduler.add_datasource(2, "shop", place, password=encoded(password), other={"sslpassword": "key-pw-9"})
    site.scheduler.add_workflow(workflow("w", task("a", NULLS), task("b", form(ROW_COUNT, src_datasource_id=2))))
    status, printed = site.migrate()

    config = load_config(site.out / "dq.yaml")
    found = config.datasource("shop-2")
    assert (status, found.user, found.password, found.setting("sslpassword")) == (0, place.user, password, "key-pw-9")
    assert config.store.password == config.datasource("shop").password == site.shop.database.password
    public = printed + "".join(path.read_text() for path in site.files() if path.stat().st_mode & 0o077)
    assert "secrets/store" in public
    assert not any(secret in public for secret in (password, "key-pw-9", site.shop.database.password))
    assert {path.stat().st_mode & 0o777 for path in site.out.glob("secrets/*")} == {0o600}
    assert "Each tenant (etl) must be able to read" in printed


def test_another_salt_is_noticed_and_can_be_given(site, monkeypatch):
    site.scheduler.add_datasource(2, "dw", site.shop.database, password=encoded("pw-of-dw", salt="pepper"))
    site.scheduler.add_workflow(daily(form(ROW_COUNT, src_datasource_id=2)))
    assert "Set DQ_SCHEDULER_SALT and migrate again. dw" in site.migrate()[1]
    secret = site.out / "secrets/dw-2"
    secret.chmod(0o640)
    monkeypatch.setenv("DQ_SCHEDULER_SALT", "pepper")
    assert "DQ_SCHEDULER_SALT" not in site.migrate()[1]
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("pw-of-dw", 0o640)


def test_history_is_carried_once_and_a_second_run_changes_nothing(site, monkeypatch):
    monkeypatch.setattr(carried_rows, "_PAGE", 2)
    exported = site.scheduler.add_workflow(daily(form(ROW_COUNT, expected="daily")))
    for time, actual, state in [("01:00:00", 3, 2), ("02:00:00", 5, 2), ("09:30:00", 100, 2)]:
        site.scheduler.add_run(exported, f"2024-03-14 {time}", actual, state, series=COUNTS)
    assert "3 values and 3 results found; 6 rows added" in site.migrate()[1]
    files = site.files()

    status, printed = site.migrate()
    assert (status, site.files()) == (0, files)
    assert "0 files written, 5 unchanged" in printed
    assert "0 rows added" in printed

    # The failed run of this same business time has no part in the average.
    assert run_shell_node(site.node(exported), time="2024-03-14 09:30:00").returncode == 0
    assert stored(site, "id, statistics_value, comparison_value")[3:] == [(4, 3, 4)]


def test_a_later_run_brings_new_rows_and_late_verdicts(site):
    exported = site.scheduler.add_workflow(daily(form(ROW_COUNT)))
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 3, None, series=COUNTS)
    site.migrate()
    site.scheduler.database.execute(f"UPDATE {RESULTS} SET state = 2")
    site.scheduler.add_run(exported, "2024-03-14 09:30:00", 0, 1, series=COUNTS)
    assert "2 rows added" in site.migrate()[1]
    assert stored(site, "id, statistics_value, state") == [(1, 3, 2), (2, 0, 1)]


def test_the_schedulers_own_database_as_the_store_doubles_nothing(site):
    site.store = site.scheduler.database
    exported = site.scheduler.add_workflow(daily(form(ROW_COUNT)))
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 3, 2, series=COUNTS)
    site.url = site.url.replace("127.0.0.1", "localhost")
    status, printed = site.migrate()
    assert (status, stored(site, "id"), stored(site, "id", HISTORY)) == (0, [(1,)], [(1,)])
    assert "its upgrade to 3.3 drops" in printed


def test_a_project_at_a_time(site):
    site.scheduler.add("t_ds_project", code=PROJECT + 2, name="财务")
    site.scheduler.add_datasource(2, "books", site.shop.database)
    first = site.scheduler.add_workflow(daily())
    second = site.scheduler.add_workflow(daily(form(ROW_COUNT, src_datasource_id=2), project=PROJECT + 2))
    site.scheduler.add_run(first, "2024-03-13 09:30:00", 1, 2)
    site.scheduler.add_run(second, "2024-03-13 09:30:00", 3, 2)

    assert site.migrate("--project", "sales")[0] == 0
    assert (load_config(site.out / "dq.yaml").datasource_names, stored(site, "statistics_value")) == (["shop"], [(1,)])
    assert site.dq("--database", site.url, "--project", "财务")[0] == 0
    assert stored(site, "statistics_value") == [(1,), (3,)]
    assert [run_shell_node(site.node(exported)).returncode for exported in (first, second)] == [1, 1]
    files = site.files()
    assert (site.migrate("--project", PROJECT)[0], site.migrate()[0], site.files()) == (0, 0, files)


def test_edited_files_are_left_alone(site):
    exported = site.scheduler.add_workflow(daily())
    site.migrate()
    (check,) = site.out.glob("checks/*/*.json")
    check.write_text(check.read_text().replace('"threshold": "0"', '"threshold": "5"'))
    with (site.out / "dq.yaml").open("a") as config:
        config.write("timezone: UTC\n")
    files = site.files()
    status, printed = site.migrate()
    assert (status, site.files(), "1 edited by you and left alone" in printed) == (0, files, True)

    site.scheduler.add_datasource(2, "books", site.shop.database)
    changed = json.dumps(form(NULL, src_field="dt", src_datasource_id=2))
    site.scheduler.database.execute("UPDATE t_ds_task_definition SET task_params = %s", changed)
    status, printed = site.migrate()
    assert status == 1
    assert all(site.files()[path] == files[path] for path in (check, site.out / "dq.yaml"))
    assert f"Move one away to have it written anew. {check.relative_to(site.out)}" in printed

    lines = site.printed.partition("under `datasources`:\n")[2].partition("\n\n")[0]
    config = (site.out / "dq.yaml").read_text()
    added = "".join(f"{line[4:]}\n" for line in lines.split("\n"))
    (site.out / "dq.yaml").write_text(config.replace("datasources:\n", f"datasources:\n{added}"))
    check.unlink()
    assert site.migrate()[0] == 0
    assert run_shell_node(site.node(exported)).returncode == 0


def test_a_renamed_workflow_keeps_its_files(site):
    exported = site.scheduler.add_workflow(daily())
    site.migrate()
    paths = site.files().keys()
    site.scheduler.database.execute("UPDATE t_ds_process_definition SET name = 'nightly-2'")
    site.migrate()
    assert (site.files().keys(), site.written(exported)["workflowDefinition"]["name"]) == (paths, "nightly-2")


def test_a_second_scheduler_cannot_take_over_a_datasources_id(site):
    site.scheduler.add_workflow(daily())
    site.migrate()
    site.scheduler.database.execute("DELETE FROM t_ds_datasource")
    site.scheduler.add_datasource(1, "other", replace(site.shop.database, name="other"))
    status, printed = site.migrate()
    assert (status, "a folder of its own" in printed) == (2, True)


def test_a_dry_run_replays_recent_days_and_changes_nothing(site):
    now = datetime.now().replace(microsecond=0)
    site.shop.insert("t", [("repeated", 7), ("repeated", 7)])
    repeats = form(UNIQUENESS, src_field="v", src_filter="dt = '${part}'")
    by_part = site.scheduler.add_workflow(workflow("parts", task("repeats", repeats)))
    site.scheduler.add_run(by_part, now - timedelta(days=9), 2, 2, start={"part": "none"})
    site.scheduler.add_run(by_part, now - timedelta(days=2), 2, 2, start={"part": "20240312"})
    site.scheduler.add_run(by_part, now - timedelta(days=1), 2, 2, start={"part": "repeated"})
    volume = site.scheduler.add_workflow(daily(form(ROW_COUNT, expected="daily")))
    noon = now.replace(hour=12, minute=0, second=0) - timedelta(days=1)
    site.scheduler.add_run(volume, noon, 5, 2, series=COUNTS)
    site.scheduler.add_run(volume, noon + timedelta(hours=1), 5, 1, series=COUNTS, expected=5)
    site.scheduler.add_run(volume, noon + timedelta(hours=2), 1, 1, series=COUNTS, expected=5)
    gone = site.scheduler.add_workflow(workflow("old", task("gone", form(ROW_COUNT, "dropped"))))
    site.scheduler.add_run(gone, noon, 5, 2)

    status, printed = site.migrate("--dry-run", "--replay", 7)

    assert (status, site.out.exists(), site.store.rows("SHOW TABLES")) == (0, False, [])
    assert "The same verdict: 3 runs. - Another verdict: 2 runs." in printed
    assert f"repeats at {now - timedelta(days=2)}: failed with actual 2 and expected 0; now passed" in printed
    assert f"daily / check at {noon}: failed with actual 5 and expected 0; now no_baseline" in printed
    assert "Could not be replayed: 1 run. old / gone at" in printed


def test_an_export_alone_says_what_it_lacks(site):
    exported = daily()
    arguments = (site.export(exported), "--store", without_password(site.store.database))
    status, printed = site.dq(*arguments)
    assert (status, "say with --release" in printed, site.out.exists()) == (2, True, False)

    status, printed = site.dq(*arguments, "--release", "3.1.9")
    assert status == 1
    assert "Datasource 1 is missing: an export does not hold it. Add it to dq.yaml with `id: 1`" in printed
    assert "an export holds none, so averages start anew" in printed
    assert run_shell_node(site.node(exported)).returncode == 2

    assert site.dq(*arguments, "--database", site.url)[0] == 0
    assert run_shell_node(site.node(exported)).returncode == 1


def test_no_node_is_dropped_in_silence(new_site):
    site = new_site("3.2.2")
    by_parameter = form(ROW_COUNT, operator="${op}") | {"localParams": parameters(op="3")}
    broken = {"rule": NULLS | {"ruleId": 11}, "empty": None, "operator": by_parameter}
    exported = workflow("w", *(task(name, params) for name, params in broken.items()))
    site.scheduler.add_workflow(exported)
    site.scheduler.add_task(task("forgotten", NULLS) | {"projectCode": PROJECT})
    status, printed = site.migrate()
    assert status == 1
    for words in ("w / rule: ruleId: 11 is not", "w / empty: taskParams: must be", "the opposite of 3 is not"):
        assert words in printed
    assert "in no workflow, and were not converted. forgotten" in printed
    nodes = site.written(exported)["taskDefinitionList"]
    assert [(node["taskType"], run_shell_node(node["taskParams"]).returncode) for node in nodes] == [("SHELL", 2)] * 3


def test_stored_verdicts_expose_a_release_that_is_wrong_on_record(new_site):
    site = new_site("3.0.0")
    exported = site.scheduler.add_workflow(daily())
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 1, 1)
    status, printed = site.migrate()
    assert (status, "are the opposite of what 3.0.0 gives" in printed, site.out.exists()) == (2, True, False)
    assert site.migrate("--release", "3.0.6")[0] == 0
    assert run_shell_node(site.node(exported)).returncode == 0


def test_a_database_that_was_already_upgraded_still_has_its_nodes(site):
    exported = site.scheduler.add_workflow(daily())
    for sql in (
        "ALTER TABLE t_ds_process_task_relation CHANGE process_definition_code workflow_definition_code BIGINT",
        "ALTER TABLE t_ds_schedules CHANGE process_definition_code workflow_definition_code BIGINT",
        "RENAME TABLE t_ds_process_definition TO t_ds_workflow_definition",
        "RENAME TABLE t_ds_process_task_relation TO t_ds_workflow_task_relation",
        f"DROP TABLE {RESULTS}, {HISTORY}",
    ):
        site.scheduler.database.execute(sql)
    assert (site.migrate()[0], site.migrate("--release", "3.1.9")[0]) == (2, 0)
    assert run_shell_node(site.node(exported)).returncode == 1


def test_the_workflows_own_version_of_a_task_is_taken(site):
    exported = site.scheduler.add_workflow(daily())
    site.scheduler.database.execute("UPDATE t_ds_task_definition SET version = 2, name = 'newer'")
    site.migrate()
    (node,) = site.written(exported)["taskDefinitionList"]
    assert (node["name"], node["version"], "operator" in node) == ("check", 1, False)


def test_parameters_of_every_origin_reach_the_check_as_text(site):
    awkward = "it's `id` $HOME\n$(id)"
    site.shop.insert("t", [(f"a b c {awkward}", 1)])
    source = task("source", {"rawScript": "", "localParams": parameters("OUT", output="")}, "SHELL")
    check = task("check", counting('dt = "${local} ${global} ${output} ${start}"', local="a", unused="hidden-value"))
    exported = site.scheduler.add_workflow(
        workflow("w", source, check, global_parameters=parameters(**{"global": "b"}))
    )
    site.migrate()
    given = {"workflow": {"global": "b"}, "start": {"start": awkward}}

    assert run_shell_node(site.node(exported), **given, upstream={"output": "c"}).returncode == 1
    assert stored(site, "statistics_value") == [(1,)]
    done = run_shell_node(site.node(exported), **given)
    assert (done.returncode, "${output from an earlier node} has no value" in done.stderr) == (2, True)
    assert "hidden-value" not in next(site.out.glob("checks/*/*")).read_text()


def test_a_parameter_that_holds_a_time_keeps_the_check_one_and_the_same(site):
    shared = {"day": "$[yyyyMMdd-1]"}
    check = counting("concat('pt=', dt) = '${part}'", part="pt=${day}")
    exported = site.scheduler.add_workflow(daily(check, global_parameters=parameters(**shared)))
    site.migrate()
    for day in (13, 14):
        run_shell_node(site.node(exported), time=f"2024-03-{day} 09:30:00", workflow=shared)
    assert stored(site, "statistics_value") == [(1,), (2,)]
    assert len(set(stored(site, "check_key, unique_code, parameters", "dq_result"))) == 1


def test_the_alert_group_is_reported_and_then_used(site, webhook):
    exported = site.scheduler.add_workflow(daily())
    printed = site.migrate()[1]
    assert "alerted the scheduler's group on call" in printed
    assert "tells nobody" in printed
    with (site.out / "dq.yaml").open("a") as config:
        config.write(f"alerts: {{on call: [{{type: webhook, url: '{webhook.url}'}}]}}\n")
    assert "scheduler's group" not in site.migrate()[1]
    assert "Alerts: 1 sent" in run_shell_node(site.node(exported)).stdout


def test_the_workers_paths_can_differ(site):
    exported = site.scheduler.add_workflow(daily())
    site.migrate("--dq", "/opt/dq/bin/dq", "--worker-folder", "/etc/dq", "--error-folder", "/var/dq")
    script = site.node(exported)["rawScript"]
    assert "/opt/dq/bin/dq run /etc/dq/checks/daily-" in script
    assert "--config /etc/dq/dq.yaml" in script
    assert load_config(site.out / "dq.yaml").error_rows == "/var/dq"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "give the scheduler's --database"),
        ("--database URL", "name a MySQL or PostgreSQL database with --store"),
        ("--database URL --store sqlite:///results.db", "cannot share a SQLite file"),
        ("--database URL --replay 3", "--replay needs --dry-run"),
        ("--database URL --dry-run --project sails", "Did you mean sales?"),
        ("--database URL --dry-run --release 3.0", "--release: 3.0 is not one of"),
        ("--database URL --dry-run --worker-folder etc", "absolute path"),
        ("--database SECRET --dry-run", "give the password in DQ_SCHEDULER_PASSWORD"),
        ("--database URL --store SECRET", "give the password in DQ_STORE_PASSWORD"),
        ("--database EMPTY --dry-run", "is not DolphinScheduler's database"),
        ("EXPORT --dry-run --release 3.1", "this is not an export of workflows"),
        ("missing.json --dry-run --release 3.1", "cannot be read"),
    ],
)
def test_wrong_input_changes_nothing(site, arguments, words):
    site.scheduler.add_workflow(daily())
    values = {"URL": site.url, "SECRET": site.store.url, "EMPTY": without_password(site.store.database)}
    values["EXPORT"] = site.export(NULLS)
    status, printed = site.dq(*(values.get(word, word) for word in arguments.split()))
    assert (status, site.out.exists()) == (2, False)
    assert words in printed
    assert site.store.database.password not in printed


def test_a_store_that_fails_leaves_no_files(site):
    site.scheduler.add_workflow(daily())
    status, _ = site.dq("--database", site.url, "--store", f"{without_password(site.store.database)}_absent")
    assert (status, site.out.exists()) == (3, False)
