"""What would otherwise go wrong in silence: the release, the history, the datasources, secrets and interruptions."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from time import sleep

import pytest

from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.scheduler.migration import folder
from dq_task.store.carried_rows import Past, carry
from dq_task.store.store import Store
from dq_task.store.tables import upstream_history
from tests.dq_task.scheduler.migration.test_migrate import COUNTS, NULLS, counting, daily
from tests.support.forms import NULL, ROW_COUNT, form
from tests.support.scheduler import run_shell_node
from tests.support.scheduler_tables import task, without_password, workflow
from tests.support.upstream_tables import HISTORY


def test_a_later_run_that_forgets_the_release_turns_no_check_around(new_site):
    site = new_site("3.0.0")
    site.scheduler.add_workflow(daily())
    site.migrate("--release", "3.0.6")
    files = site.files()
    status, printed = site.migrate()
    assert (status, "migrated as of 3.0.6" in printed, site.files()) == (2, True, files)
    assert site.migrate("--release", "3.0.0")[0] == 0


@pytest.mark.parametrize(
    "release, keys, is_doubted",
    [("3.1.9", {"src_database": "shop"}, True), ("3.2.2", {}, True), ("3.2.2", {"src_database": "shop"}, False)],
)
def test_forms_of_another_release_raise_a_doubt(site, release, keys, is_doubted):
    export = site.export(daily(form(NULL, src_field="v", **keys)))
    assert ("Check the release" in site.dq(export, "--dry-run", "--release", release)[1]) == is_doubted


def test_an_average_that_starts_anew_is_reported(site):
    kept = site.scheduler.add_workflow(workflow("w", task("kept", form(ROW_COUNT, expected="7 days"))))
    edited = site.scheduler.add_workflow(workflow("w2", task("edited", form(ROW_COUNT, "u", expected="7 days"))))
    site.scheduler.add_run(kept, "2024-03-13 09:30:00", 3, 2, series=COUNTS)
    site.scheduler.add_run(edited, "2024-03-13 09:30:00", 3, 2, series=("OLDER=", COUNTS[1]))
    assert "until it has some. w2 / edited Before" in site.migrate("--dry-run")[1]


def test_values_that_supersede_each_other_are_reported(site):
    exported = site.scheduler.add_workflow(daily(form(ROW_COUNT, expected="7 days")))
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 3, 2, series=COUNTS)
    assert "the same second" not in site.migrate("--dry-run")[1]
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 5, 2, series=COUNTS)
    assert "the same second" in site.migrate("--dry-run")[1]


def test_two_migrations_at_once_double_no_history(server):
    row = dict.fromkeys(upstream_history.c.keys()) | {"id": 1, "rule_id": 10, "data_time": datetime(2024, 3, 13)}

    def carry_slowly(connection):
        carry(connection, Past(history=[row]))
        sleep(0.3)

    with closing(Store(server.database)) as store, ThreadPoolExecutor() as pool:
        list(pool.map(store.transact, [carry_slowly] * 2))
    assert server.rows(f"SELECT count(*) FROM {HISTORY}") == [(1,)]


def test_an_id_that_names_another_database_in_your_file_is_reported(site):
    site.scheduler.add_workflow(daily())
    site.migrate()
    with (site.out / "dq.yaml").open("a") as config:
        config.write("timezone: UTC\n")
    assert "another database" not in site.migrate()[1]

    site.scheduler.database.execute("DELETE FROM t_ds_datasource")
    site.scheduler.add_datasource(1, "shop", replace(site.shop.database, name="moved"), password="the-new-one")
    printed = site.migrate()[1]
    assert "another database than the scheduler does" in printed
    assert f"{site.shop.database.address}/moved" in printed
    assert load_config(site.out / "dq.yaml").datasource("shop").password == site.shop.database.password


@pytest.mark.parametrize(
    "params",
    [
        NULLS | {"sparkParameters": {"others": "--conf spark.hadoop.fs.s3a.secret.key=k3y-9"}},
        counting("dt = md5('${api_token}')", api_token="k3y-9"),
    ],
)
def test_a_check_that_holds_a_secret_is_private(site, params):
    site.scheduler.add_workflow(daily())
    site.migrate()
    site.scheduler.database.execute("UPDATE t_ds_task_definition SET task_params = %s", json.dumps(params))
    printed = site.migrate()[1]
    (check,) = site.out.glob("checks/*/*")
    assert f"Let the tenants read them too. {check.relative_to(site.out)}" in printed
    assert "k3y-9" not in printed + "".join(path.read_text() for path in site.files() if path.stat().st_mode & 0o077)


@pytest.mark.parametrize("other", [{"sslpassword": "k3y-9 a/+%41"}, "fs.s3a.access.key=k3y-9"])
def test_a_secret_in_a_url_is_known_by_its_name(site, other):
    site.scheduler.add_datasource(2, "dw", site.shop.database, other=other)
    site.scheduler.add_workflow(daily(form(ROW_COUNT, src_datasource_id=2)))
    assert "k3y-9" not in site.migrate()[1] + (site.out / "dq.yaml").read_text()


def test_datasources_whose_names_clash_all_keep_their_entries(site):
    names = {2: "shop-3", 3: "shop", 4: "数仓", 5: "数仓", 6: "<<"}
    for id, name in names.items():
        site.scheduler.add_datasource(id, name, replace(site.shop.database, name=f"db{id}"))
    site.scheduler.add_workflow(
        workflow("w", *(task("c", form(ROW_COUNT, src_datasource_id=id)) for id in (1, *names)))
    )
    assert site.migrate()[0] == 0
    files, config = site.files(), load_config(site.out / "dq.yaml")
    assert [config.datasource(config.datasource_name(id)).name for id in names] == [f"db{id}" for id in names]
    assert (site.migrate()[0], site.files()) == (0, files)


def test_a_killed_run_leaves_no_file_that_counts_as_edited(site, monkeypatch):
    site.scheduler.add_workflow(daily())
    replace_file = folder._replace

    def replace_until_killed(path, file):
        if (site.out / "dq.yaml").exists():
            raise KeyboardInterrupt
        replace_file(path, file)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "_replace", replace_until_killed)
        assert site.migrate()[0] == 3
    site.scheduler.add_datasource(2, "books", site.shop.database)
    exported = site.scheduler.add_workflow(daily(form(ROW_COUNT, src_datasource_id=2)))
    assert (site.migrate()[0], run_shell_node(site.node(exported)).returncode) == (0, 1)
    files = site.files()
    assert (site.migrate()[0], site.files()) == (0, files)


def test_a_folder_in_an_unknown_home_is_wrong_input():
    with pytest.raises(InputError, match="unknown user"):
        folder.Folder("~no-such-user/dq")


def test_a_schedule_without_a_tenant_is_reported(site):
    exported = site.scheduler.add_workflow(daily())
    assert "name no tenant" not in site.migrate("--dry-run")[1]
    assert "name no tenant" in site.dq(site.export(exported), "--dry-run", "--release", "3.1.9")[1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", ["list", "one", "reply"])
def test_an_export_as_people_save_it(site, encoding, shape):
    exported = workflow("日报", task("检查", json.dumps(NULLS)))
    saved = {"list": [exported], "one": exported, "reply": {"code": 0, "msg": "success", "data": exported}}[shape]
    (file := site.export()).write_text(json.dumps(saved, ensure_ascii=False), encoding=encoding)
    assert site.dq(file, "--database", site.url, "--store", without_password(site.store.database))[0] == 0
    assert site.written(exported)["taskDefinitionList"][0]["name"] == "检查"


@pytest.mark.parametrize(
    "tasks, status",
    [
        ([task("a", NULLS) | {"code": float("inf")}], 2),
        ([task("a", NULLS) | {"code": 7}, task("b", form(ROW_COUNT)) | {"code": 7}], 2),
        ([task("a", NULLS | {"resourceList": 5, "localParams": [{"prop": ["x"]}]})], 1),
    ],
)
def test_a_damaged_export_is_no_crash(site, tasks, status):
    assert site.dq(site.export(workflow("w", *tasks)), "--dry-run", "--release", "3.1.9")[0] == status
