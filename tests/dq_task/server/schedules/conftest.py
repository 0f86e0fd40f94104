import pytest

from tests.support.dq_server import start_server
from tests.support.webhook import start_webhook


@pytest.fixture(scope="module")
def hook():
    with start_webhook() as hook:
        yield hook


@pytest.fixture(scope="module")
def dq(tmp_path_factory, hook):
    folder = tmp_path_factory.mktemp("server")
    (folder / "lake").mkdir()
    (folder / "lake" / "t.csv").write_text("id,v\n1,1\n2,\n")
    channel = {"type": "webhook", "url": hook.url}
    alerts = {"default": [channel], "zh": [channel | {"language": "zh"}]}
    with start_server(folder, {"datasources": {"lake": {"path": "lake"}}, "alerts": alerts}, workers=1) as dq:
        yield dq
