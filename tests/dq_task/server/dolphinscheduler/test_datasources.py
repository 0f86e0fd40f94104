from tests.support.dq_workflows import Script, check
from tests.support.forms import NULL, form

PASSWORD = "p@ss/w#rd-of-a-reader"


def test_a_datasource_is_added_browsed_and_checked(dq, script, server):
    server.create("orders", "id INT, email VARCHAR(20)", [(1, None)])
    reader, kind = server.reader("orders", password=PASSWORD), server.database.kind.upper()
    address = {"host": reader.host, "port": reader.port, "database": reader.name, "userName": reader.user}
    sent = {"type": kind, "name": f"shop-{kind}", "note": "", "password": PASSWORD, "other": {}} | address

    assert script.refusal("POST", "/datasources/connect", sent | {"password": "wrong"})[0] == 10036
    assert script.ask("POST", "/datasources/connect", sent)
    id = (created := script.ask("POST", "/datasources", sent))["id"]
    assert script.refusal("POST", "/datasources", sent)[0] == 10015
    read = script.ask("GET", f"/datasources/{id}")
    changed = script.ask("PUT", f"/datasources/{id}", read | {"note": "changed"})

    assert read.items() >= address.items()
    assert script.ask("GET", f"/datasources/{id}/connect-test")
    assert script.ask("GET", "/datasources/list", type=kind) == [changed]
    assert "w#rd" not in str([created, read, changed, script.ask("GET", "/datasources")])
    options = script.ask("GET", "/data-quality/getDatasourceOptionsById", datasourceId=int(kind != "MYSQL"))
    assert options == [{"label": sent["name"], "value": id, "disabled": False}]
    assert reader.name in [each["value"] for each in script.ask("GET", "/datasources/databases", datasourceId=id)]
    place = {"datasourceId": id, "database": reader.name}
    assert [each["value"] for each in script.ask("GET", "/datasources/tables", **place)] == ["orders"]
    columns = script.ask("GET", "/datasources/tableColumns", **place, tableName="orders")
    assert [each["value"] for each in columns] == ["id", "email"]
    params = form(NULL, "orders", src_field="email", src_datasource_id=id, src_database=reader.name)
    (instance,) = script.start(script.online(check("a", params=params)))
    script.ending(instance)
    assert "1 row has an empty email" in script.log(script.tasks(instance)[0])

    user = Script(dq.user(sent["name"]))
    assert "host" not in user.ask("GET", f"/datasources/{id}")
    assert user.refusal("DELETE", f"/datasources/{id}")[0] == 30001
    assert Script(dq.user()).refusal("GET", f"/datasources/{id}")[0] == 20004
    assert script.ask("DELETE", f"/datasources/{id}")


def test_a_datasource_that_cannot_be_honoured_is_refused(script):
    def refusal(**changes):
        sent = {"type": "MYSQL", "name": "x", "host": "127.0.0.1", "port": 1, "password": PASSWORD}
        code, words = script.refusal("POST", "/datasources", sent | changes)
        assert PASSWORD not in words
        return code, words

    assert "does not support SSH" in refusal(type="SSH")[1]
    assert "loginUserKeytabPath" in refusal(loginUserKeytabPath="a.keytab")[1]
    assert "allowLoadLocalInfile" in refusal(other={"allowLoadLocalInfile": True})[1]
    assert refusal(host="a/b?c")[0] == 10001
    assert script.refusal("POST", "/datasources")[0] == 10001
