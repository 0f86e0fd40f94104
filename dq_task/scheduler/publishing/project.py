"""One project in the scheduler, and the calls on its workflows and schedules, in the words of its release."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from dq_task.errors import InputError
from dq_task.scheduler.publishing.api import Api, Record, RefusalError, SchedulerError, UnknownPathError

_NO_SUCH_PROJECT = (10018, 10190)
_CODES_AT_ONCE = 100
# No call names the release on all of them, but each brought a list that the one before lacks.
_FIRST_WITH = {"3.3": "workflow-definition", "3.2": "project-parameter", "3.1": "process-definition"}


@dataclass(frozen=True)
class Saved:
    """A workflow as the scheduler has it."""

    definition: Record
    tasks: list[Record]
    relations: list[Record]

    @property
    def code(self) -> int:
        return int(self.definition["code"])


def is_online(record: Record | None) -> bool:
    return record is not None and record["releaseState"] == "ONLINE"


@dataclass(frozen=True)
class Project:
    api: Api
    name: str
    path: str
    release: str

    @property
    def word(self) -> str:
        """3.3 renamed it in paths, parameters and answers."""
        return "workflow" if self.release == "3.3" else "process"

    def workflow(self, name: str) -> Saved | None:
        listed = self.api.named(self._workflows, name)
        return None if listed is None else self._saved(listed["code"])

    def new_task_codes(self, number: int) -> list[int]:
        path, codes = f"{self.path}/task-definition/gen-task-codes", []
        for start in range(0, number, _CODES_AT_ONCE):
            batch = self.api.get(path, genNum=(wanted := min(number - start, _CODES_AT_ONCE)))
            if not isinstance(batch, list) or len(batch) != wanted:
                raise self.api.misshapen(path, "a list of codes")
            codes += [int(code) for code in batch]
        return codes

    def save_workflow(self, code: int | None, definition: Record, is_saved: Callable[[], bool]) -> None:
        """The scheduler's unique key on the name makes it safe to send a new one again."""
        method, path = ("POST", self._workflows) if code is None else ("PUT", f"{self._workflows}/{code}")
        self.api.change(method, path, _as_form(definition), is_saved)

    def set_workflow_online(self, code: int, online: bool) -> None:
        """Going offline takes the schedule along; coming online does not."""
        path = f"{self._workflows}/{code}"

        def is_set() -> bool:
            return is_online(self._saved(code).definition) == online

        if not is_set():
            self.api.change("POST", f"{path}/release", {"releaseState": "ONLINE" if online else "OFFLINE"}, is_set)

    def schedule(self, code: int) -> Record | None:
        found = list(self.api.listing(self._schedules, **{f"{self.word}DefinitionCode": code}))
        if len(found) > 1:
            raise SchedulerError(f"the workflow {code} has {len(found)} schedules: delete all but one in the scheduler")
        return found[0] if found else None

    def save_schedule(self, code: int, id: int | None, fields: Record, is_saved: Callable[[], bool]) -> None:
        form = _as_form({**fields, f"{self.word}DefinitionCode": code})
        if id is None:
            # 3.1 accepts a second schedule, and can then no longer list the project's workflows.
            self.api.change("POST", self._schedules, form, is_saved, once=True)
        else:
            self.api.change("PUT", f"{self._schedules}/{id}", form, is_saved)

    def set_schedule_online(self, code: int, online: bool) -> None:
        schedule = self.schedule(code)
        if schedule is None:
            raise SchedulerError(f"the scheduler lists no schedule for the workflow {code}")
        if is_online(schedule) != online:
            path = f"{self._schedules}/{schedule['id']}/{'online' if online else 'offline'}"
            self.api.change("POST", path, {}, lambda: is_online(self.schedule(code)) == online)

    def _saved(self, code: int) -> Saved:
        path = f"{self._workflows}/{code}"
        keys = f"{self.word}Definition", "taskDefinitionList", f"{self.word}TaskRelationList"
        found = self.api.get(path)
        if not isinstance(found, dict) or any(found.get(key) is None for key in keys):
            raise self.api.misshapen(path, "a workflow")
        return Saved(*(found[key] for key in keys))

    @property
    def _workflows(self) -> str:
        return f"{self.path}/{self.word}-definition"

    @property
    def _schedules(self) -> str:
        return f"{self.path}/schedules"


def open_project(api: Api, name_or_code: str, release: str | None) -> Project:
    found = api.named("/projects", name_or_code) or _with_code(api, name_or_code)
    if not found:
        raise InputError(f"--project: the token's user sees no project with the name or code {name_or_code}")
    path = f"/projects/{found['code']}"
    return Project(api, found["name"], path, release or _release(api, path))


def _with_code(api: Api, code: str) -> Record | None:
    try:
        return api.get(f"/projects/{code}") if code.isascii() and code.isdecimal() else None
    except RefusalError as error:
        if error.code not in _NO_SUCH_PROJECT:
            raise
        return None


def _release(api: Api, project: str) -> str:
    for release, listing in _FIRST_WITH.items():
        with suppress(UnknownPathError):
            api.get(f"{project}/{listing}", pageNo=1, pageSize=1)
            return release
    raise SchedulerError(f"{api.url} has the paths of no release of DolphinScheduler that dq knows")


def _as_form(fields: Record) -> Record:
    return {key: json.dumps(value) if isinstance(value, list | dict) else value for key, value in fields.items()}
