"""This server's streams."""

from dq_task.server.site import Site


class StreamKeeper:
    def __init__(self, site: Site) -> None:
        self._site = site

    def look(self) -> None:
        pass

    def close(self) -> None:
        pass
