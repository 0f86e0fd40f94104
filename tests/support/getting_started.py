"""Runs `dq` in this process, in a folder with a dq.yaml whose datasource `shop` is the one under test."""

import json
from dataclasses import dataclass

from dq_task.cli.process import invoke


@dataclass
class Done:
    status: int
    out: str
    err: str


class Desk:
    def __init__(self, folder, capfd, monkeypatch):
        self.folder, self._capfd = folder, capfd
        folder.mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.delenv("DQ_CONFIG", raising=False)
        monkeypatch.setenv("COLUMNS", "140")

    def use(self, place, **options):
        entry = {**(place if isinstance(place, dict) else place.datasource), **options}
        config = {"timezone": "Asia/Shanghai", "datasources": {"shop": entry}}
        (self.folder / "dq.yaml").write_text(json.dumps(config))

    def dq(self, *arguments):
        self._capfd.readouterr()
        return Done(invoke(list(map(str, arguments))), *self._capfd.readouterr())

    def output(self, *arguments):
        done = self.dq(*arguments)
        assert done.status == 0, done.err + done.out
        return done.out

    def profile(self, table, *arguments):
        return json.loads(self.output("profile", "shop", table, "--format", "json", *arguments))
