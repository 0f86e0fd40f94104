import pytest


def names(client, path, **parameters):
    return [each["name"] for each in client.ask("GET", path, **parameters)["items"]]


def test_databases_tables_and_columns_follow_the_grants(dq, add, server, new_database):
    other = new_database(server.server)
    for table in ("orders", "order lines", "people"):
        server.create(table, "id INT")
    other.create("ledger", "id BIGINT, amount DECIMAL(12, 2)")
    added = add(url=server.url, sensitive=["Amount"])
    at, user = added["at"], dq.user((added["name"], other.name))

    everything = dq.admin.ask("GET", f"{at}/databases")["items"]
    assert [each["name"] for each in everything if each["is_default"]] == [server.name]
    assert names(dq.admin, f"{at}/tables", search="ORDER") == ['"order lines"', "orders"]
    assert names(dq.admin, f"{at}/tables", size=2, page=2) == ["people"]
    assert names(dq.admin, f"{at}/columns", table='"order lines"') == ["id"]
    assert names(user, f"{at}/databases") == [other.name]
    assert user.ask("GET", f"{at}/tables", database=other.name)["items"] == [
        {"name": "ledger", "in_suite": f"{other.name}.ledger" if server.kind == "mysql" else None}
    ]
    assert user.ask("GET", f"{at}/columns", database=other.name, table="ledger")["items"] == [
        {"name": "id", "type": "bigint", "kind": "integer", "sensitive": False},
        {"name": "amount", "type": "decimal(12,2)", "kind": "number", "sensitive": True},
    ]
    for path in ("tables", "columns?table=orders", f"columns?database={other.name}&table=information_schema.tables"):
        assert user.get(f"{at}/{path}").status_code == 403
    assert user.post(f"{at}/profile", json={"table": "orders"}).status_code == 403
    assert dq.user().get(f"{at}/tables").status_code == 404


def test_a_table_is_named_with_its_schema(dq, add, postgres):
    postgres.execute('CREATE SCHEMA sales; CREATE TABLE sales."a.b" (id INT); CREATE TABLE plain (id INT)')
    at = add(url=postgres.url)["at"]

    assert names(dq.admin, f"{at}/tables") == ["plain", 'sales."a.b"']
    assert names(dq.admin, f"{at}/columns", table='sales."a.b"') == ["id"]


def test_sqlite_has_one_database_and_files_have_none(dq, add, sqlite):
    sqlite.create("t", "id INT", [(1,)])
    at, user = add(url=sqlite.url)["at"], dq.user("lake")

    assert names(dq.admin, f"{at}/databases") == ["main"]
    assert names(dq.admin, f"{at}/tables", database="main") == ["t"]
    assert names(user, "/api/datasources/1/databases") == []
    assert names(user, "/api/datasources/1/tables") == ["orders.csv"]
    assert names(user, "/api/datasources/1/columns", table="orders.csv") == ["id", "amount", "phone"]
    assert user.get("/api/datasources/1/columns?table=../dq.yaml").status_code == 422
    missing = user.get("/api/datasources/1/columns?table=absent")
    assert (missing.status_code, str(dq.folder) in missing.text) == (424, False)


@pytest.mark.parametrize("path", ["databases", "tables", "columns?table=t"])
def test_only_an_admin_learns_the_address_of_what_does_not_answer(dq, path):
    user = dq.user("away")
    (away,) = user.ask("GET", "/api/datasources")["items"]
    answers = [each.get(f"/api/datasources/{away['id']}/{path}") for each in (dq.admin, user)]

    assert [(each.status_code, "127.0.0.1" in each.text) for each in answers] == [(424, True), (424, False)]


def test_a_profile_is_masked_and_audited(dq):
    user = dq.user("lake")
    answer = user.post("/api/datasources/1/profile", json={"table": "orders", "filter": "id <= 100"})

    assert (answer.json()["rows"], answer.json()["columns"][1]["max"]) == (100, 7)
    assert "1380013" not in answer.text
    assert dq.audited()[0] == (user.name, "profile.view", "orders in lake")


def test_a_profiles_filter_passes_the_guard(dq, add, mariadb, new_database):
    other = new_database(mariadb.server)
    for each in (mariadb, other):
        each.create("t", "id INT", [(1,)])
    added = add(url=mariadb.url)
    user, path = dq.user((added["name"], other.name)), f"{added['at']}/profile"
    table = {"database": other.name, "table": "t"}

    assert user.ask("POST", path, table)["rows"] == 1
    assert user.post(path, json=table | {"filter": f"id IN (SELECT id FROM {mariadb.name}.t)"}).status_code == 403


def test_suggested_checks_can_be_saved_and_pass(dq):
    user = dq.user("lake")
    found = user.ask("POST", "/api/datasources/1/suggestions", {"table": "orders"})
    accepted = [each for each in found["checks"] if each["column"] == "id"]
    document = found["head"] + "".join(f"- {each['yaml']}\n" for each in accepted)

    assert "unique" in [each["rule"] for each in accepted]
    assert "1380013" not in str(found)
    assert user.ask("POST", "/api/checks", {"name": "some", "document": document})["check_count"] == len(accepted)
    assert len(user.post("/api/run", data=found["document"].encode()).json()["checks"]) == len(found["checks"])
    assert user.post("/api/run", data=document.encode()).status_code == 200
