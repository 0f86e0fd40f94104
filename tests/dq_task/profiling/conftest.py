import pytest

from tests.acceptance.conftest import csv, database, parquet, source  # noqa: F401
from tests.support.getting_started import Desk


@pytest.fixture
def desk(tmp_path, capfd, monkeypatch):
    return Desk(tmp_path / "desk", capfd, monkeypatch)
