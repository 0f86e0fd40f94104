import pytest

from dq_application.job.model import JdbcReader
from tests.support.jobs import answer


def test_an_interrupt_that_py4j_fails_to_handle_still_ends_the_job(spark, sqlite, monkeypatch):
    from py4j.protocol import Py4JError

    def collect(_frame):
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt:
            raise Py4JError("Gateway must be connected to send cancel cmd.") from None

    sqlite.create("t", "v INT", [(1,)])
    monkeypatch.setattr(type(spark.range(1)), "collect", collect)

    with pytest.raises(KeyboardInterrupt):
        answer(JdbcReader("t", sqlite.database, "t"), "SELECT percentile(v, 0.5) FROM t", "spark")
