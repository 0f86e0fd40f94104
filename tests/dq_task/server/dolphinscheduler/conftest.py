import pytest

from tests.support.dq_server import start_server
from tests.support.dq_workflows import Script
from tests.support.webhook import start_webhook


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    (folder / "t.csv").write_text("id,gappy,dt\n1,x,20240301\n2,,20240302\n3,x,20240302\n")
    return {"lake": {"id": 1, "path": str(folder)}, "finance": {"id": 2, "path": str(folder)}}


@pytest.fixture(scope="package")
def group_7():
    with start_webhook() as webhook:
        yield webhook


@pytest.fixture(scope="package")
def dq(tmp_path_factory, lake, group_7):
    config = {"datasources": lake, "alerts": {"7": [{"type": "webhook", "url": group_7.url}]}}
    with start_server(tmp_path_factory.mktemp("server"), config) as dq:
        yield dq


@pytest.fixture
def script(dq):
    return Script(dq.admin)
