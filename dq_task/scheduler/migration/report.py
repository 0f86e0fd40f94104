"""A migration in words: what was done, what is left to do, and which results will differ."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from dq_task.configuration.config import FILE_NAME
from dq_task.inputs.releases import true_means_success
from dq_task.scheduler.migration.datasources import SALT_VARIABLE
from dq_task.scheduler.migration.differences import Certainty, differences, differences_in_history
from dq_task.scheduler.migration.findings import Migration
from dq_task.scheduler.migration.folder import Change
from dq_task.scheduler.migration.polarity import doubt_from_keys
from dq_task.scheduler.migration.replay import Replay
from dq_task.scheduler.migration.server_loading import NODES_USER, TOKEN_FILE
from dq_task.scheduler.migration.workflows import DATA_QUALITY, Json, Workflow, objects, task_params
from dq_task.store.tables import upstream_history, upstream_results
from dq_task.text import counted, one_line, printable

Point = tuple[str, Iterable[str]]
"""A sentence, and what it is about."""

_WIDTH = 110
_NAMING_CODES = ("CONDITIONS", "SWITCH", "DEPENDENT", "SUB_WORKFLOW", "DYNAMIC")


def report(migration: Migration) -> str:
    if not migration.source.workflows and not migration.source.loose_tasks:
        return _laid_out(["No workflow has a DATA_QUALITY node, so nothing was written."], _on_server(migration))
    sections = {
        "These nodes cannot run yet, and fail until this is done": _obstacles(migration),
        **_differences(migration),
        **_on_server(migration),
        "Before the nodes run": _preparations(migration),
        "After the import": _import_notes(migration),
        **(_replayed(migration.replay) if migration.replay else {}),
    }
    return _laid_out(_summary(migration), sections)


def _laid_out(summary: Iterable[str], sections: dict[str, Iterable[Point]]) -> str:
    lines = [line for sentence in summary for line in _wrapped(sentence, "")]
    for heading, points in sections.items():
        body = [line for point in points for line in _point(*point)]
        lines += ["", heading, *body] if body else []
    return "\n".join(lines)


def _point(sentence: str, subjects: Iterable[str]) -> list[str]:
    return [*_wrapped(sentence, "- "), *(f"      {printable(subject)}" for subject in subjects)]


def _wrapped(sentence: str, mark: str) -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, mark, " " * len(mark), break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(one_line(sentence))


def _summary(migration: Migration) -> Iterator[str]:
    is_dry, past = migration.request.dry_run, migration.past
    checks, workflows = counted(len(migration.nodes), "check"), counted(len(migration.source.workflows), "workflow")
    yield f"{checks} in {workflows}, from DolphinScheduler {migration.release}."
    if true_means_success(migration.release):
        yield "That release reads a true formula as success, and dq as failure, so each operator is negated."
    else:
        yield "That release reads a true formula as failure, as dq does, so each operator stays."
    if doubt := migration.contradiction or doubt_from_keys(migration.release, migration.nodes):
        yield f"Check the release: {doubt}."
    changes = Counter(migration.changes.values())
    written, edited = changes[Change.WRITTEN], changes[Change.EDITED] + changes[Change.OUTDATED]
    yield (
        f"{migration.folder.path}: {counted(written, 'file')} {'to write' if is_dry else 'written'}, "
        f"{changes[Change.UNCHANGED]} unchanged" + (f", {edited} edited by you and left alone." if edited else ".")
    )
    if past is None:
        yield "History: an export holds none, so averages start anew. Add --database to carry it over."
    else:
        found = f"History: {counted(len(past.history), 'value')} and {counted(len(past.results), 'result')} found"
        if migration.loading and not migration.request.store:
            yield f"{found}, and NOT carried over, so averages start anew. Name the server's store with --store."
        else:
            yield f"{found}." if is_dry else f"{found}; {counted(migration.rows_added, 'row')} added to the store."
    if is_dry:
        yield "This was a dry run: nothing was changed."


def _on_server(migration: Migration) -> dict[str, Iterable[Point]]:
    if not (loading := migration.loading):
        return {}
    added = "to add" if loading.is_dry else "added"
    no_passwords = " Passwords cannot be carried over: an admin must give each a password or a token."
    points: list[Point] = [
        (f"{counted(len(loading.new_datasources), 'datasource')} {added}.", loading.new_datasources),
        (
            f"{counted(len(loading.new_users), 'user')} {added}." + no_passwords * bool(loading.new_users),
            loading.new_users,
        ),
    ]
    if loading.left_out:
        points.append(("These were not carried over.", loading.left_out))
    return {f"On {loading.server.url}": points}


def _obstacles(migration: Migration) -> Iterator[Point]:
    home = "the server" if migration.loading else FILE_NAME
    for id, reason in migration.lacking.items():
        advice = "" if migration.request.database else ", or migrate again with --database"
        users = [node.label for node in migration.nodes if id in node.datasource_ids]
        yield f"Datasource {id} is missing: {reason}. Add it to {home} with `id: {id}`{advice}.", users
    if lines := migration.configuration.lines_to_add():
        yield f"{FILE_NAME} is yours, and was left alone. Add these lines under `datasources`:", lines
    if files := migration.needing_an_admin:
        yield (
            "On a server only an admin may set Spark options. Take sparkParameters out of these files, and put what "
            f"matters under `clusters` in the server's {FILE_NAME}; or make its user {NODES_USER} an admin.",
            files,
        )
    for node in migration.nodes:
        if node.problem:
            complaint = f"{node.label}: {node.problem.rstrip('.')}"
            yield f"{complaint}. Mend it in the scheduler, or in this file:", [migration.file_of_check(node)]


def _differences(migration: Migration) -> dict[str, Iterable[Point]]:
    labels: dict[Certainty, dict[str, list[str]]] = {certainty: defaultdict(list) for certainty in Certainty}
    for node in migration.nodes:
        for certainty, reason in differences(node, migration.datasources):
            labels[certainty][reason].append(node.label)
    for node, (certainty, reason) in differences_in_history(migration.nodes, migration.past):
        labels[certainty][reason].append(node.label)
    if loose := migration.source.loose_tasks:
        labels[Certainty.SAME]["These tasks are in no workflow, and were not converted."] = [
            task["name"] for task in loose
        ]
    return {certainty.value: by_reason.items() for certainty, by_reason in labels.items()}


def _preparations(migration: Migration) -> Iterator[Point]:
    config, source = migration.configuration.config(), migration.source
    if outdated := [name for name, change in migration.changes.items() if change is Change.OUTDATED]:
        yield "You edited these files, and their source differs now. Move one away to have it written anew.", outdated
    if elsewhere := migration.configuration.elsewhere:
        yield f"{FILE_NAME} gives these ids another database than the scheduler does. Checks read yours.", elsewhere
    if private := [migration.file_of_check(node) for node in migration.nodes if node.holds_secret]:
        yield "These checks seem to hold a secret, so their files are private. Let the tenants read them too.", private
    if migration.store_is_schedulers:
        yield (
            f"The store is the scheduler's own database, and its upgrade to 3.3 drops {upstream_results.name} and "
            f"{upstream_history.name}. Dump both before the upgrade and restore them after it, or use another store.",
            (),
        )
    if doubtful := [item.name for item in migration.datasources.values() if item.looks_encoded]:
        yield f"These passwords look encoded with another salt. Set {SALT_VARIABLE} and migrate again.", doubtful
    if foreign := [item.name for item in migration.datasources.values() if item.database.other_url]:
        yield "These databases are read only through Spark, which needs their JDBC drivers.", foreign
    alerted: dict[str, list[str]] = defaultdict(list)
    for workflow in source.workflows:
        if (group := source.alert_group_of(workflow)) and group not in config.entries.alerts:
            alerted[group].append(workflow.name)
    for group, workflows in alerted.items():
        yield f"Failed checks alerted the scheduler's group {group}. Now they alert dq's default group.", workflows
    home = "The server" if migration.loading else FILE_NAME
    if not (migration.loading.alert_groups if migration.loading else any(config.entries.alerts.values())):
        yield (
            f"{home} has no `alerts`, so a check that fails without blocking tells nobody.",
            (),
        )
    tenants = ", ".join(sorted({workflow.tenant for workflow in source.workflows} - {""}))
    place = config.entries.error_rows or ".dq/errors"
    needs = f"the files under secrets/, which at first only you can, and to write error rows to {place}"
    if migration.loading:
        needs = f"{TOKEN_FILE}, which at first only you can. It is the token of the server's user {NODES_USER}"
        if (migration.folder.path / FILE_NAME).exists():
            yield f"The nodes need neither {FILE_NAME} nor the passwords under secrets/. Keep them off the workers.", ()
    yield (
        f"Put the folder on every worker as {migration.request.worker_folder or migration.folder.path}. "
        f"Each tenant{f' ({tenants})' if tenants else ''} must be able to read {needs}.",
        (),
    )


def _import_notes(migration: Migration) -> Iterator[Point]:
    workflows = migration.source.workflows
    yield (
        "Imported workflows get new names and codes. Put each online, take the old one offline, "
        "and repoint what depends on it.",
        (),
    )
    if unowned := [workflow.name for workflow in workflows if workflow.schedule and not workflow.tenant]:
        yield "These schedules name no tenant, so they would run as the default one. Choose it in each.", unowned
    of_projects = {
        name
        for node in migration.nodes
        for name in migration.source.project_parameters.get(node.workflow.project_code, ())
        if name in node.parameters.used
    }
    if of_projects:
        yield "Checks use these parameters of their project, which the new project needs too.", sorted(of_projects)
    if named := list(_labels(workflows, lambda task: task["taskType"] in _NAMING_CODES)):
        yield "These nodes name other nodes or workflows by their old codes. Open each and choose again.", named
    if with_ids := list(_labels(workflows, _names_resources_by_id)):
        yield "These nodes name resources by id, and 3.3 wants their paths. Open each and choose again.", with_ids


def _labels(workflows: Iterable[Workflow], is_meant: Callable[[Json], bool]) -> Iterator[str]:
    return (f"{workflow.name} / {task['name']}" for workflow in workflows for task in workflow.tasks if is_meant(task))


def _names_resources_by_id(task: Json) -> bool:
    params = task_params(task)
    resources = objects([params.get("mainJar")]) + objects(params.get("resourceList"))
    by_id = (item for item in resources if item.get("id") and not item.get("resourceName"))
    return task["taskType"] != DATA_QUALITY and any(by_id)


def _replayed(replay: Replay) -> dict[str, Iterable[Point]]:
    points: list[Point] = [(f"The same verdict: {counted(replay.same, 'run')}.", ())]
    if replay.different:
        points.append((f"Another verdict: {counted(len(replay.different), 'run')}.", replay.different))
    if replay.impossible:
        points.append((f"Could not be replayed: {counted(len(replay.impossible), 'run')}.", replay.impossible))
    return {f"Replay of the last {counted(replay.days, 'day')}, on the data as it is now": points}
