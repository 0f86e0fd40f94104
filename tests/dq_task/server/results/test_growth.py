"""Work is counted as each database counts it: SQLite's steps, MariaDB's row reads, PostgreSQL's tuples."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from sqlalchemy import func, select

from dq_task.areas import Area
from dq_task.results import Outcome
from dq_task.server.access.principal import Principal
from dq_task.server.results import summing
from dq_task.server.results.failing import list_failing
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.results.reading import read_result, read_trend
from dq_task.server.results.scores import read_scores
from dq_task.server.results.visibility import visible_to
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.store.tables import results
from tests.support.databases import ScratchDatabase
from tests.support.dq_server import SECRET_KEY
from tests.support.long_history import SMALL_GRANT, write_long_history

ADMIN = Principal(1, "admin", is_admin=True)
USER = Principal(2, "user", is_admin=False, grants=frozenset([Area(SMALL_GRANT)]))
SMALL, LARGE = 5000, 25_000
MIDNIGHT = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
ANALYSIS = {"postgresql": "VACUUM ANALYZE", "mysql": "ANALYZE TABLE dq_result, dq_run, dq_strand"}
"""Each server would do this by itself, at a time of its own."""

FILTERS = [
    ResultFilter(),
    ResultFilter(outcome=Outcome.ERROR),
    ResultFilter(outcome=Outcome.FAILED, datasource=SMALL_GRANT, table="orders"),
    ResultFilter(name="items"),
    ResultFilter(name="no such check"),
    ResultFilter(table="items", until=MIDNIGHT - timedelta(days=20, hours=12)),
    ResultFilter(table="items", until=MIDNIGHT - timedelta(days=20, minutes=-1)),
]


@pytest.fixture(params=["sqlite", "mariadb", "postgres"])
def new_site(request, tmp_path_factory):
    def new_site(size):
        folder, url = tmp_path_factory.mktemp("history"), None
        if request.param != "sqlite":
            url = stack.enter_context(request.getfixturevalue(f"{request.param}_server").database()).url
        result = write_long_history(folder, size, url)
        site = Site(str(folder / "dq.yaml"), SECRET_KEY)
        stack.enter_context(closing(site.store))
        return site, result.split("/")

    with ExitStack() as stack:
        yield new_site


def sum_all(site):
    while not summing.catch_up(site):
        pass


def counting(transact, work):
    """Like `transact`, adding to the list `work`."""

    def counted(connection, step):
        if connection.dialect.name == "sqlite":
            connection.connection.set_progress_handler(lambda: work.append(1), 10)
            return step(connection)
        before = rows_read(connection)
        answer = step(connection)
        work.append(rows_read(connection) - before)
        return answer

    return lambda step: transact(partial(counted, step=step))


def rows_read(connection):
    if connection.dialect.name == "mysql":
        return sum(int(count) for _, count in connection.exec_driver_sql("SHOW STATUS LIKE 'Handler_read%%'"))
    total = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'dq%%'"
    return int(connection.exec_driver_sql(total).scalar())


def work_of_pages(site, result):
    sum_all(site)
    if statement := ANALYSIS.get(site.file_config().store.kind):
        with ScratchDatabase(site.file_config().store) as store:
            store.execute(statement)
    run_id, number, paging = result[0], int(result[1]), Paging(size=10)
    pages = {
        "failing": partial(list_failing, paging=paging),
        "scores": partial(read_scores, paging=paging),
        "result": partial(read_result, run_id=run_id, check_number=number),
        "trend": partial(read_trend, run_id=run_id, check_number=number, most=20),
        **{wanted: partial(list_results, paging=paging, wanted=wanted) for wanted in FILTERS},
    }
    found = {}
    for name, page in pages.items():
        for who in (ADMIN, USER):
            work = []
            site.transact = counting(site.store.transact, work)
            page(site, who)
            found[name, who.name] = sum(work)
    return found


def test_work_does_not_grow_with_history(new_site):
    small, large = (work_of_pages(*new_site(size)) for size in (SMALL, LARGE))

    assert min(small.values()) > 0
    assert {page: (work, large[page]) for page, work in small.items() if large[page] > 1.5 * work + 300} == {}


def test_servers_that_sum_at_once_count_each_result_once(new_site, monkeypatch):
    site, _ = new_site(3000)
    visible = select(func.count()).select_from(results)
    assert site.transact(lambda connection: connection.scalar(visible.where(visible_to(connection, USER)))) == 600

    class NoLock:
        """As between processes."""

        acquire = release = staticmethod(lambda **_: True)

    monkeypatch.setattr(summing, "_at_work", NoLock())
    monkeypatch.setattr(summing, "RESULTS_AT_ONCE", 150)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sum_all, [site] * 3))

    total = read_scores(site, ADMIN, Paging(), days=40).overall.total
    counts = select(results.c.outcome, func.count()).group_by(results.c.outcome)
    recorded = site.transact(lambda connection: dict(connection.execute(counts).all()))
    assert recorded == {"passed": total.passed, "failed": total.failed, "error": total.error}
