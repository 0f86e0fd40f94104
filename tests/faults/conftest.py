import json

import pytest

from tests.support.forked_runs import forking
from tests.support.project import Project, suite


class Pipeline(Project):
    """Its runs are processes of their own. They keep their scratch folders in `spill`."""

    def __init__(self, folder, fork):
        super().__init__(folder, "embedded")
        self._fork, self.started = fork, []
        self.config["limits"] = {"spill": str(folder / "spill")}

    def define(self, *checks, on, **settings):
        self.write(suite(*checks, **settings), on=on)

    def start(self, day=14, **mishaps):
        arguments = ["run", "task.json", "--engine", self.engine, "--time", f"2024-03-{day:02}", "--format", "json"]
        self.started.append(self._fork(self.folder, *arguments, **mishaps))
        return self.started[-1]

    def outcomes(self, day=14, **mishaps):
        run = self.start(day, **mishaps)
        return [(check["outcome"], check["actual"]) for check in run.checks], run.status

    def whole_folders(self):
        """Those that a reader of error rows could take for complete."""
        found = (self.folder / ".dq/errors").glob("*/*/*")
        return sorted(path for path in found if not path.name.startswith("."))

    def reconfigure(self, **settings):
        file = self.folder / "dq.yaml"
        self.config |= settings
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))


@pytest.fixture(scope="session")
def fork(tmp_path_factory):
    with forking(tmp_path_factory.mktemp("forked")) as start:
        yield start


@pytest.fixture
def pipeline(fork, tmp_path):
    pipeline = Pipeline(tmp_path / "project", fork)
    yield pipeline
    for run in pipeline.started:
        run.end()


@pytest.fixture
def shop(sqlite):
    """Two of its three rows have no `v`."""
    sqlite.create("t", "id INT, v INT", [(1, None), (2, 5), (3, None)])
    return sqlite


@pytest.fixture(params=["sqlite", "mariadb", "postgres"])
def store(request, pipeline):
    """An empty one of each kind in turn."""
    if request.param != "sqlite":
        pipeline.config["store"] = request.getfixturevalue(request.param).url
