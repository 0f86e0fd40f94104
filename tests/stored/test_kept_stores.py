"""What any version stored opens whole today, on each kind of store. No file under kept/ may ever change."""

import json
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from dq_task.store.schema import all_metadata
from dq_task.store.store import Store
from dq_task.store.tables import VERSION
from tests.stored import shop
from tests.stored.kept import CLUSTER, KEPT, KeptStore
from tests.support.databases import STORES
from tests.support.dq_server import Client, start_server
from tests.support.griffin import GriffinProject
from tests.support.kafka import MockKafka
from tests.support.streams import Streams

VERSIONS = sorted(path.name for path in KEPT.iterdir())


@pytest.fixture(params=STORES)
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=VERSIONS)
def kept(request, tmp_path, database, webhook, monkeypatch):
    monkeypatch.setenv("WEBHOOK", webhook.url)
    kept = KeptStore(request.param, tmp_path / "project")
    kept.restore_files()
    kept.restore_tables(database)
    file = kept.folder / "dq.yaml"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"store": database.url}))
    return kept


def as_far_as(then, now):
    """`now` without the keys that `then` lacks, since a later release may add some."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now, strict=True))
    return now


def test_todays_version_is_kept():
    assert VERSIONS[-1] == VERSION, "run: python -m tests.stored.keeping"


def test_migrations_arrive_at_the_definition(kept, database):
    def differences(connection):
        # MySQL reports a TEXT of a given length under another name.
        options = {"version_table": "dq_version", "compare_type": database.kind != "mysql"}
        return compare_metadata(MigrationContext.configure(connection, opts=options), all_metadata())

    with closing(Store(database.database)) as store:
        assert store.transact(differences) == []
    assert database.rows("SELECT version_num FROM dq_version") == [(VERSION,)]


def test_the_command_goes_on_from_it(kept, webhook):
    then = kept.read("answers")
    history = json.loads(shop.dq(kept.folder, "history", "--until", "2024-03-13", "--format", "json"))
    assert as_far_as(then["history"], history) == then["history"]

    shop.dq(kept.folder, "alerts")
    assert ["2024-03-13" in str(body) for body in webhook.bodies] == [True, True, False], "two runs, and the waiver"

    verdicts = shop.run_day(kept.folder, shop.NEXT_DAY)
    assert verdicts == then["next day"]
    assert verdicts[0] == ["行数", "passed", 12, 12], "the average of the two days that are not excluded"


def test_the_server_goes_on_from_it(kept):
    then = kept.read("answers")
    with start_server(kept.folder, workers=1) as server:
        for path, answer in then["api"].items():
            assert as_far_as(answer, server.admin.ask("GET", path)) == answer, path

        server.stranger.ask("POST", "/api/login", then["login"])
        (check,) = Client(server.url, then["token"]).ask("POST", "/api/run", saved_id=then["saved"])["checks"]
        assert (check["outcome"], check["actual"]) == ("failed", 1), "and its waiver lets it through"


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_stream_goes_on_from_it(kept):
    project = GriffinProject(kept.folder, "embedded")
    project.config = json.loads((kept.folder / "dq.yaml").read_text())
    with closing(MockKafka()) as kafka, closing(Streams(project)) as streams:
        measure, matches = shop.stream_with_two_misses(kafka)
        kafka.send(matches, [{"id": 2}], partitions=1)
        (state,) = kept.folder.glob(".dq/streams/*/state.json")
        state.write_text(state.read_text().replace(CLUSTER, kafka.id))
        streams.start(measure)
        revised = streams.cycle(2)
    assert {second: (value["total"], value["miss"]) for second, value in revised.items()} == {1: (3, 1)}
