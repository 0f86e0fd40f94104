import json
from functools import partial

import pytest

from dq_task.alerts.delivery import deliver
from dq_task.alerts.run_messages import run_message
from dq_task.configuration.config import load_config
from dq_task.store.timed_store import TimedStore
from tests.support.robots import DingTalk, Feishu, WeCom
from tests.support.webhook import start_webhook


@pytest.fixture
def configure(tmp_path):
    def configure(*channels, groups=None, name="dq.yaml", **settings):
        alerts = {"default": channels, **(groups or {})}
        (tmp_path / name).write_text(json.dumps({"timezone": "UTC", "alerts": alerts, **settings}))
        return load_config(tmp_path / name)

    return configure


@pytest.fixture
def tell():
    def tell(run, config):
        with TimedStore(config.store) as store:
            store.transact(lambda _: None)
            return deliver(partial(run_message, run), config, store)

    return tell


@pytest.fixture
def send(configure, tell):
    return lambda run, *channels, **settings: tell(run, configure(*channels, **settings))


@pytest.fixture
def hook(webhook):
    return {"type": "webhook", "url": f"{webhook.url}?key=hunter2"}


@pytest.fixture(params=[WeCom, DingTalk, Feishu], ids=lambda kind: kind.__name__)
def robot(request):
    with start_webhook(request.param) as robot:
        yield robot
