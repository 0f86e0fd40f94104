import pytest

from tests.support.databases import STORES


@pytest.fixture(params=STORES)
def database(request):
    """An empty database of each kind that can be a store."""
    return request.getfixturevalue(request.param)
