"""What a migration was asked for, and what it found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dq_task.scheduler.migration.configuration import Configuration
from dq_task.scheduler.migration.conversion import Node
from dq_task.scheduler.migration.datasources import Datasource
from dq_task.scheduler.migration.folder import Change, Folder
from dq_task.scheduler.migration.replay import Replay
from dq_task.scheduler.migration.server_loading import ServerLoading
from dq_task.scheduler.migration.source import Source
from dq_task.scheduler.migration.workflows import Workflow
from dq_task.store.carried_rows import Past


@dataclass(frozen=True)
class Request:
    """The options of `dq migrate`."""

    exports: Sequence[str]
    out: str
    database: str | None = None
    project: str | None = None
    release: str | None = None
    store: str | None = None
    error_folder: str | None = None
    dq: str | None = None
    worker_folder: str | None = None
    server: str | None = None
    token_file: str | None = None
    dry_run: bool = False
    replay_days: int | None = None


@dataclass
class Migration:
    request: Request
    folder: Folder
    configuration: Configuration
    source: Source
    release: str
    nodes: list[Node]
    loading: ServerLoading | None = None
    datasources: dict[int, Datasource] = field(default_factory=dict)
    lacking: dict[int, str] = field(default_factory=dict)
    """By id, why dq.yaml has no entry for a datasource."""
    past: Past | None = None
    """None if there was no database to read it from."""
    contradiction: str = ""
    store_is_schedulers: bool = False
    rows_added: int = 0
    changes: dict[str, Change] = field(default_factory=dict)
    replay: Replay | None = None

    def file_of_check(self, node: Node) -> str:
        workflow, task = node.workflow, node.task
        return self.folder.name_for("checks", (workflow.name, workflow.code), (task["name"], task["code"]))

    def file_of_workflow(self, workflow: Workflow) -> str:
        project = self.source.project_names.get(workflow.project_code, ""), workflow.project_code
        return self.folder.name_for("workflows", project, (workflow.name, workflow.code))

    @property
    def datasource_ids(self) -> list[int]:
        return sorted({id for node in self.nodes for id in node.datasource_ids})

    @property
    def needing_an_admin(self) -> list[str]:
        """The files of checks that the server would refuse to the nodes' user, and that are yet to be edited."""
        if not self.loading or self.loading.nodes_are_admins:
            return []
        files = (self.file_of_check(node) for node in self.nodes if node.sets_spark_options)
        return [name for name in files if self.changes.get(name) is not Change.EDITED]

    @property
    def is_complete(self) -> bool:
        """Whether every node can run as written."""
        unfinished = self.lacking or self.configuration.lines_to_add() or Change.OUTDATED in self.changes.values()
        return not (unfinished or self.needing_an_admin or any(node.problem for node in self.nodes))
