"""Griffin's streams, with a clock that the test turns."""

import json

from dq_task.configuration.config import load_config
from dq_task.griffin.loading import load_definition, load_env
from dq_task.griffin.streaming.stream import Stream
from dq_task.griffin.venue import Venue
from tests.support.griffin import TMST


class Streams:
    """Takes a stream's steps one by one, at times that are given in seconds."""

    def __init__(self, project):
        self.project, self.stream, self.shown = project, None, []
        project.env["spark"] = {"batch.interval": "1s", "process.interval": "10s"}

    def arguments(self, measure):
        (file := self.project.folder / "dq.yaml").write_text(json.dumps(self.project.config))
        config = load_config(file)
        venue = Venue(config, load_env(self.project.env, config), self.project.engine)
        return load_definition(measure, config), venue, self.project.said.append, self.shown.append

    def start(self, measure, **options):
        self.close()
        self.stream = Stream(*self.arguments(measure), **options)

    def close(self):
        if self.stream:
            self.stream.close()
        self.stream = None

    def take(self, second):
        self.stream.take(TMST + second * 1000)

    def cycle(self, second):
        self.take(second)
        self.stream.process()
        return self.news()

    def news(self):
        """The values that were shown since the last call, by their second."""
        values = {(document["tmst"] - TMST) / 1000: document["value"] for document in self.shown}
        self.shown.clear()
        return values

    def records(self, second, name):
        file = self.project.records_folder / "orders" / str(TMST + second * 1000) / name
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else None
