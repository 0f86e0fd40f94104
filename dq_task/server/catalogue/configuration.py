"""The configuration that the server's runs use."""

from dq_task.config import Config
from dq_task.server.site import Site


def current_config(site: Site) -> Config:
    """dq.yaml, with the datasources and alert groups that admins have added. It can be pickled, and holds secrets."""
    return site.file_config()
