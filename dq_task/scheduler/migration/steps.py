"""Read, convert, and then either replay or carry the history over and write."""

import os
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from dq_task.configuration.config import FILE_NAME
from dq_task.errors import InputError
from dq_task.inputs.forms import MIGRATED_FROM
from dq_task.runner.preparation import Progress
from dq_task.scheduler.migration.configuration import Configuration, database_option
from dq_task.scheduler.migration.conversion import Node
from dq_task.scheduler.migration.datasources import DEFAULT_SALT, SALT_VARIABLE, read_datasource
from dq_task.scheduler.migration.findings import Migration, Request
from dq_task.scheduler.migration.folder import File, Folder
from dq_task.scheduler.migration.polarity import contradiction, refuse_turning_around, source_release
from dq_task.scheduler.migration.replay import recent_verdicts, replay
from dq_task.scheduler.migration.scheduler_database import (
    SchedulerDatabase,
    SchedulerUser,
    is_schedulers,
    open_scheduler,
)
from dq_task.scheduler.migration.server_loading import TOKEN_FILE, ServerLoading
from dq_task.scheduler.migration.source import read_source
from dq_task.scheduler.migration.workflows import Json
from dq_task.scheduler.nodes import ServerAccess, folder_on_workers, require_shared_store, worker_program
from dq_task.store.carried_rows import Past, Row, carry
from dq_task.store.store import Store

PASSWORD_VARIABLE = "DQ_SCHEDULER_PASSWORD"


def migrate(request: Request, progress: Progress | None = None) -> Migration:
    """Wrong input raises InputError before anything is changed."""
    _refuse_if_wrong(request)
    dq, folder = worker_program(request.dq), Folder(request.out)
    on_workers = folder_on_workers(request.worker_folder, folder.path)
    configuration = _configuration(request, folder)
    loading = ServerLoading.of(request.server, request.token_file, request.dry_run) if request.server else None
    if loading:
        configuration.add_alert_groups(loading.alert_groups)
        if request.store:
            loading.require_store(configuration.config().store)
    database = request.database and database_option("--database", request.database, PASSWORD_VARIABLE)
    verdicts, runs = [], {}
    with open_scheduler(database) if database else nullcontext() as scheduler:
        migration = _convert(request, folder, configuration, scheduler, loading)
        if scheduler:
            _read_past(migration, scheduler)
        if scheduler and migration.past and request.replay_days:
            verdicts = recent_verdicts(migration.past, datetime.now() - timedelta(days=request.replay_days))
            runs = scheduler.runs({row["task_instance_id"] for row in verdicts})
        rows, users = (scheduler.datasources(), scheduler.users()) if scheduler and loading else ([], [])

    config, past = configuration.config(), migration.past or Past()
    files = configuration.files() | dict(_files(migration, dq, on_workers))
    if loading:
        files |= _load_server(migration, loading, rows, users)
    migration.changes = {name: folder.change(name, file) for name, file in files.items()}
    if request.replay_days:
        migration.replay = replay(request.replay_days, verdicts, runs, past, migration.nodes, config, progress)
    if not request.dry_run and migration.source.workflows:
        if config.entries.store:
            with closing(Store(config.store)) as store:
                migration.store_is_schedulers = store.transact(is_schedulers)
                migration.rows_added = store.transact(lambda connection: carry(connection, past))
        folder.write(files)
    return migration


def _refuse_if_wrong(request: Request) -> None:
    if not request.exports and not request.database:
        raise InputError("give the scheduler's --database, or a file of exported workflows")
    if request.replay_days and not (request.dry_run and request.database):
        raise InputError("--replay needs --dry-run, and the --database that holds the stored verdicts")
    if request.server and request.error_folder:
        raise InputError("--error-folder: a server writes error rows where its own dq.yaml says")


def _configuration(request: Request, folder: Folder) -> Configuration:
    configuration = Configuration(folder, is_for_server=bool(request.server))
    if request.store:
        configuration.set_store(request.store)
    if request.error_folder:
        configuration.set_error_folder(request.error_folder)
    if request.server:
        return configuration
    config = configuration.config()
    if config.entries.store:
        require_shared_store(config)
    elif not request.dry_run:
        advice = f"as `store` in {config.file}" if configuration.is_users else "with --store"
        raise InputError(f"the workers need one store for results: name a MySQL or PostgreSQL database {advice}")
    return configuration


def _load_server(
    migration: Migration, loading: ServerLoading, datasources: list[Row], users: list[SchedulerUser]
) -> dict[str, File]:
    """Gives the file with the nodes' token."""
    loading.load_datasources(datasources)
    loading.load_users(users)
    reasons = migration.lacking | loading.unusable
    migration.lacking = {id: reasons[id] for id in migration.datasource_ids if id not in loading.on_server}
    if loading.is_dry or not migration.nodes or not migration.folder.is_ours(TOKEN_FILE):
        return {}
    token = loading.token_for_nodes(migration.datasource_ids, migration.folder.path / TOKEN_FILE)
    return {TOKEN_FILE: File(f"{token}\n".encode(), is_private=True)}


def _convert(
    request: Request,
    folder: Folder,
    configuration: Configuration,
    scheduler: SchedulerDatabase | None,
    loading: ServerLoading | None,
) -> Migration:
    source, config = read_source(request.exports, scheduler, request.project), configuration.config()
    release = source_release(request.release, (scheduler and scheduler.recorded_release()) or config.forms_from)
    nodes = []
    for workflow in source.workflows:
        group = source.alert_group_of(workflow)
        for task in workflow.quality_tasks:
            node = Node.of(task, workflow, release, source.project_parameters.get(workflow.project_code, {}))
            nodes.append(replace(node, alert_group=group) if group in config.entries.alerts else node)
    migration = Migration(request, folder, configuration, source, release, nodes, loading)
    for name in () if request.release else map(migration.file_of_check, nodes):
        refuse_turning_around(release, str(folder.read_json(name).get(MIGRATED_FROM)), name)
    _add_datasources(migration, scheduler)
    config = configuration.config(migration.lacking)
    migration.nodes = [node.read(config) for node in nodes]
    return migration


def _add_datasources(migration: Migration, scheduler: SchedulerDatabase | None) -> None:
    ids = migration.datasource_ids
    reasons = dict.fromkeys(ids, "the scheduler no longer has it" if scheduler else "an export does not hold it")
    for row in scheduler.datasources(ids) if scheduler else ():
        try:
            migration.datasources[row["id"]] = read_datasource(row, os.environ.get(SALT_VARIABLE, DEFAULT_SALT))
        except ValueError as error:
            reasons[row["id"]] = f"the scheduler's {row['name']} cannot be used, as {error}"
        else:
            migration.configuration.add(migration.datasources[row["id"]])
    config = migration.configuration.config()
    migration.lacking = {id: reason for id, reason in reasons.items() if config.datasource_name(id) is None}


def _read_past(migration: Migration, scheduler: SchedulerDatabase) -> None:
    tasks = [*(node.task for node in migration.nodes), *migration.source.loose_tasks]
    series = {node.check.series.unique_code for node in migration.nodes if node.check and node.check.series}
    migration.past = scheduler.past({task["code"] for task in tasks}, series)
    migration.contradiction = contradiction(migration.release, migration.past.results)
    if migration.contradiction and not migration.request.release:
        raise InputError(f"{scheduler.name}: {migration.contradiction}. Say with --release which one is running")
    config = migration.configuration.config()
    migration.store_is_schedulers = not scheduler.is_upgraded and str(config.store_address) == scheduler.name


def _files(migration: Migration, dq: str, on_workers: PurePosixPath) -> Iterator[tuple[str, File]]:
    """Workflows are private, since other nodes' scripts may hold secrets and no worker reads them."""
    shells: dict[int, dict[int, Json]] = {workflow.code: {} for workflow in migration.source.workflows}
    url = migration.loading and migration.loading.server.url
    config = ServerAccess(url, str(on_workers / TOKEN_FILE)) if url else str(on_workers / FILE_NAME)
    for node in migration.nodes:
        name = migration.file_of_check(node)
        shell = node.shell_task(dq, str(on_workers / name), config)
        shells[node.workflow.code][node.task["code"]] = shell
        yield name, File.of_json(node.check_file(), is_private=node.holds_secret)
    for workflow in migration.source.workflows:
        document = workflow.with_tasks(shells[workflow.code])
        yield migration.file_of_workflow(workflow), File.of_json([document], is_private=True)
