from uuid import uuid4

import pytest

from tests.support.dq_server import start_server

OWN_RULE = {"parameters": {"column": "column"}, "bad_rows": "${column} < 0"}


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "data").mkdir()
    rows = "".join(f"{n},{n % 7 + 1},1380013{n:04}\n" for n in range(1, 201))
    (folder / "data" / "orders.csv").write_text("id,amount,phone\n" + rows)
    config = {
        "datasources": {
            "lake": {"id": 1, "path": "data", "sensitive": ["phone"]},
            "vault": {"path": "data"},
            "away": {"url": "mysql://reader:in-the-file@127.0.0.1:1/shop"},
        },
        "alerts": {"filed": [{"type": "webhook", "url": "http://127.0.0.1:1/in-the-file"}]},
        "rules": {"not_negative": OWN_RULE},
    }
    with start_server(folder, config, workers=1, env={"SERVERS_OWN": "the-servers-own"}) as dq:
        yield dq


@pytest.fixture
def add(dq):
    """Adds a datasource, and gives it with its `at`, the path of its routes."""

    def add(**settings):
        added = dq.admin.ask("POST", "/api/datasources", {"name": f"source-{uuid4().hex[:8]}"} | settings)
        return added | {"at": f"/api/datasources/{added['id']}"}

    return add
