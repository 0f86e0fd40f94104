from contextlib import closing

import pytest

from tests.support.kafka import MockKafka
from tests.support.streams import Streams


@pytest.fixture(scope="module")
def kafka():
    with closing(MockKafka()) as cluster:
        yield cluster


@pytest.fixture
def streams(griffin):
    with closing(Streams(griffin)) as streams:
        yield streams


@pytest.fixture
def each_streams(each_griffin):
    with closing(Streams(each_griffin)) as streams:
        yield streams
