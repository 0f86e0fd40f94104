from tests.support.dq_server import ADMIN_TOKEN, start_server
from tests.support.forms import NULL, form
from tests.support.scheduler import run_shell_node
from tests.support.scheduler_tables import task, without_password, workflow
from tests.support.upstream_tables import RESULTS


def add_people(site):
    scheduler = site.scheduler
    scheduler.add_datasource(7, "财务/2024", site.shop.database)
    scheduler.add_datasource(8, "unsafe", site.shop.database, other="allowLoadLocalInfile=true")
    scheduler.add_datasource(9, "clashing", site.shop.database)
    for id, name, kind, state in ((1, "admin", 0, 1), (2, "ann", 1, 1), (3, "gone", 1, 0), (4, "boss", 0, 1)):
        scheduler.add("t_ds_user", id=id, user_name=name, user_password="md5", user_type=kind, state=state)
    scheduler.database.execute("UPDATE t_ds_datasource SET user_id = 2 WHERE id = 7")
    for id in (1, 8, 9):
        scheduler.add("t_ds_relation_datasource_user", user_id=2, datasource_id=id, perm=7)


def users_of(dq):
    users = dq.admin.ask("GET", "/api/users")["items"]
    return {user["name"]: user["is_admin"] or [each["datasource"] for each in user["grants"]] for user in users}


def test_a_scheduler_moves_to_a_server_and_its_nodes_need_no_password(site, tmp_path, monkeypatch):
    add_people(site)
    params = form(NULL, src_field="v") | {"sparkParameters": {"deployMode": "cluster", "numExecutors": 2}}
    exported = site.scheduler.add_workflow(workflow("daily", task("check", params)))
    site.scheduler.add_run(exported, "2024-03-13 09:30:00", 1, 2)
    store = {"url": without_password(site.store.database), "password": site.store.database.password}
    config = {"store": store, "datasources": {"private": {"id": 9, "path": "."}}}
    with start_server(tmp_path / "server", config, workers=1) as dq:
        monkeypatch.setenv("DQ_TOKEN", ADMIN_TOKEN)
        status, printed = site.dq("--database", site.url, "--server", dq.url, "--store", site.url)
        assert (status, "is not the store of" in printed) == (2, True)
        status, printed = site.migrate("--server", dq.url, "--dry-run")
        assert (status, "2 users to add" in printed, users_of(dq), site.files()) == (0, True, {"admin": True}, {})

        status, printed = site.migrate("--server", dq.url)

        assert status == 0
        datasources = dq.admin.ask("GET", "/api/datasources")["items"]
        assert {each["id"]: each["name"] for each in datasources} == {1: "shop", 7: "财务_2024", 9: "private"}
        assert users_of(dq) == {
            "admin": True,
            "ann": ["shop", "财务_2024"],
            "boss": True,
            "dolphinscheduler-nodes": ["shop"],
        }
        for words in ("Passwords cannot be", "unsafe: the server refuses it", "id 9 is private", "gone: is disabled"):
            assert words in printed
        assert sorted(path.parent.name for path in site.files() if path.suffix != ".json") == ["secrets"]
        assert (site.out / "secrets" / "token").stat().st_mode & 0o777 == 0o600
        password = site.shop.database.password
        assert not any(password.encode() in content for content, _ in site.files().values())

        done = run_shell_node(site.node(exported), env={"DQ_TOKEN": ""})
        assert (done.returncode, "BLOCKED" in done.stdout) == (1, True), done.stderr
        assert len(site.store.rows(f"SELECT id FROM {RESULTS}")) == 2

        ann = next(user for user in dq.admin.ask("GET", "/api/users")["items"] if user["name"] == "ann")
        dq.admin.ask("PATCH", f"/api/users/{ann['id']}", {"grants": [{"datasource": "shop"}]})
        before = site.files(), dq.audited()
        status, printed = site.migrate("--server", dq.url)
        assert (status, "ann: is on the server already, without 财务_2024" in printed) == (0, True)
        assert (site.files(), dq.audited()) == before

        site.scheduler.add_workflow(workflow("big", task("tuned", params | {"sparkParameters": {"numExecutors": 9}})))
        status, printed = site.dq("--database", site.url, "--server", dq.url)
        assert (status, "NOT carried over" in printed, "only an admin may set Spark" in printed) == (1, True, True)
        monkeypatch.setenv("DQ_TOKEN", dq.user().token)
        status, printed = site.migrate("--server", dq.url)
        assert (status, "who is not an admin" in printed) == (2, True)
