"""What has to be true before a firing runs: mostly, that the files which mark a partition as done are there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import Field

from dq_application.errors import ApplicationError, nearest
from dq_application.job.locations import HDFS_SCHEMES, KEYS_ELSEWHERE, S3_SCHEMES, Location, holds_password
from dq_application.sources.files.stores import store_for, trying_to
from dq_task.configuration.config import Config
from dq_task.errors import Place
from dq_task.griffin.classes import stand_in_for
from dq_task.griffin.loading import load_definition
from dq_task.griffin.parts import Part, Word, read_part, within, wrong
from dq_task.griffin.venue import Venue
from dq_task.server.measures.segments import filled
from dq_task.server.running.envs import env_for
from dq_task.text import Phrase


class _Written(Part):
    type: Word
    config: dict[str, Any] = {}


class _Files(Part):
    root_path: str = ""
    path: str = Field(min_length=1)


class _Class(Part):
    class_: str


@dataclass(frozen=True)
class DoneFile:
    url: str


@dataclass(frozen=True)
class Custom:
    jvm_class: str
    settings: dict[str, Any] = field(repr=False)
    place: Place


Predicate = DoneFile | Custom


def predicates_at(written: Sequence[dict[str, Any]], times: Sequence[datetime], place: Place) -> list[Predicate]:
    """Raises InputError."""
    predicates: list[Predicate] = []
    for number, values in enumerate(written):
        part, at = read_part(_Written, values, within(place, number)), within(place, number, "config")
        try:
            if part.type == "file.exist":
                predicates += [file for time in times for file in _done_files(filled(part.config, [time]), at)]
            elif part.type == "custom":
                predicates.append(Custom(read_part(_Class, part.config, at).class_, filled(part.config, times), at))
            else:
                hint = nearest(part.type, ("file.exist", "custom"))
                raise wrong(within(place, number, "type"), f"{part.type} is not known.{hint}")
        except ValueError as error:
            raise wrong(at, str(error)) from None
    files = dict.fromkeys(each for each in predicates if isinstance(each, DoneFile))
    return [*files, *(each for each in predicates if isinstance(each, Custom))]


def check_classes(predicates: Sequence[Predicate], config: Config) -> None:
    for predicate in predicates:
        if isinstance(predicate, Custom):
            stand_in_for(predicate.jvm_class, config, predicate.place)


def first_unmet(predicates: Sequence[Predicate], definition: dict[str, Any], config: Config) -> Phrase | None:
    """For a worker, since a file system or a plugin may never answer."""
    storage = Venue(config, env_for(load_definition(definition, config), config)[0]).storage
    for predicate in predicates:
        if lack := _absence(predicate, config, storage) if isinstance(predicate, DoneFile) else _no(predicate, config):
            return lack
    return None


def _done_files(settings: dict[str, Any], place: Place) -> list[DoneFile]:
    files = read_part(_Files, settings, place)
    urls = [files.root_path + path.strip() for path in files.path.split(",")]
    if any(map(holds_password, urls)):
        raise ValueError(KEYS_ELSEWHERE)
    if any(Location.of(url).scheme not in ("file", *HDFS_SCHEMES, *S3_SCHEMES) for url in urls):
        raise ValueError("a done file must be local, on HDFS or on S3")
    return list(map(DoneFile, urls))


def _absence(file: DoneFile, config: Config, storage: dict[str, str]) -> Phrase | None:
    location = Location.of(file.url)
    url = str(config.file.parent / location.path) if location.is_local else location.url
    try:
        with trying_to("look for", file.url):
            is_there = store_for(url, storage).entry(url) is not None
    except ApplicationError as error:
        return Phrase(str(error), f"无法查找 {file.url}：{error}")
    return None if is_there else Phrase(f"{file.url} is not there", f"{file.url} 不存在")


def _no(predicate: Custom, config: Config) -> Phrase | None:
    is_met, name = stand_in_for(predicate.jvm_class, config, predicate.place), predicate.jvm_class
    try:
        return None if is_met(predicate.settings) else Phrase(f"{name} says no", f"{name} 的条件不满足")
    except Exception as error:  # its words may hold a secret of its settings
        return Phrase(f"{name} raised {type(error).__name__}", f"{name} 抛出了 {type(error).__name__}")
