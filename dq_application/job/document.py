"""A job as JSON, in the format of DolphinScheduler's data-quality plugin."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from dq_application.errors import InvalidJobError, UnreadableUrlError, nearest
from dq_application.job.database import Database
from dq_application.job.locations import KEYS_ELSEWHERE, holds_password
from dq_application.job.model import (
    CONDITION_PREFIX,
    FILE_FORMATS,
    Diff,
    FileReader,
    FileWriter,
    Function,
    HiveReader,
    JdbcReader,
    Job,
    Options,
    Reader,
    ReportWriter,
    TableWriter,
    Transformer,
    Writer,
    is_condition,
)
from dq_application.job.shards import is_sharded

SAVE_MODES = ("append", "overwrite", "ignore", "error", "errorifexists")
SERIALIZERS = ("csv", "json", "parquet", "orc", "text")


def parse_job(text: str) -> Job:
    return job_from(parse_document(text))


def parse_document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidJobError(f"the job is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise InvalidJobError("the job must be a JSON object")
    return document


def job_from(document: dict[str, Any]) -> Job:
    env = document.get("env") or {}
    if not isinstance(env, dict) or not isinstance(env.get("config") or {}, dict):
        raise InvalidJobError("env and env.config must be objects")
    if str(env.get("type") or "batch").lower() != "batch":
        raise InvalidJobError("env.type must be batch")
    job = Job(
        name=str(document.get("name") or "dq"),
        readers=tuple(map(_reader, _components(document, "readers", ("jdbc", "hive", "file")))),
        transformers=tuple(map(_transformer, _components(document, "transformers", ("sql",)))),
        writers=tuple(map(_writer, _components(document, "writers", ("jdbc", "hdfs_file", "local_file", "report")))),
        settings={key: _text(value) for key, value in (env.get("config") or {}).items()},
        functions=tuple(map(_function, _components(document, "functions", ("python",))))
        if document.get("functions")
        else (),
    )
    if not job.readers or not job.writers:
        raise InvalidJobError("the job needs at least one reader and one writer")
    return job


def job_document(job: Job, with_secrets: bool = False) -> dict[str, Any]:
    """The job as JSON values. By default it is safe to print: an environment variable stands for each password."""
    return {
        "name": job.name,
        "env": {"type": "batch", "config": job.settings or None},
        "readers": [_component(reader, with_secrets) for reader in job.readers],
        "transformers": [_component(transformer, with_secrets) for transformer in job.transformers],
        "writers": [_component(writer, with_secrets) for writer in job.writers],
        **({"functions": [_component(each, with_secrets) for each in job.functions]} if job.functions else {}),
    }


class _Config:
    """One component's keys. Complaints say where in the job it stands."""

    def __init__(self, where: str, component: Any, types: Collection[str]) -> None:
        if not isinstance(component, dict) or not isinstance(component.get("config"), dict):
            raise InvalidJobError(f"{where} needs a type and a config")
        self.where = f"{where}.config"
        self.values: dict[str, Any] = component["config"]
        self.type = _choice(f"{where}.type", _text(component.get("type")), types)

    def part(self, key: str) -> _Config:
        if not isinstance(self.values[key], dict):
            raise InvalidJobError(f"{self.where}.{key} must be an object")
        part = copy(self)
        part.where, part.values = f"{self.where}.{key}", self.values[key]
        return part

    def optional(self, key: str) -> str:
        return _text(self.values.get(key)).strip()

    def required(self, key: str) -> str:
        if not self.optional(key):
            raise InvalidJobError(f"{self.where}.{key} is missing")
        return self.optional(key)

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        return _choice(f"{self.where}.{key}", self.optional(key), choices) if self.optional(key) else default

    def names(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key)
        names = map(_text, value) if isinstance(value, list) else _text(value).split(",")
        return tuple(name.strip() for name in names if name.strip())

    def options(self, prefix: str) -> Options:
        nested = self.values.get(prefix)
        flat = {key.partition(".")[2]: value for key, value in self.values.items() if key.startswith(f"{prefix}.")}
        return tuple(
            (key, _text(value)) for key, value in {**(nested if isinstance(nested, dict) else {}), **flat}.items()
        )

    def path(self) -> str:
        if holds_password(self.required("path")):
            raise InvalidJobError(f"{self.where}.path: {KEYS_ELSEWHERE}")
        return self.required("path")

    def database(self) -> Database:
        variable = self.optional("password_env")
        if variable and variable not in os.environ:
            raise InvalidJobError(f"{self.where}.password_env: set the environment variable {variable}")
        written = _text(self.values.get("password"))
        password = os.environ[variable] if variable else unquote_plus(written)
        url = self.required("url")
        try:
            database = Database.from_url(url, self.optional("user"), password)
            if database.kind != "sqlite":
                database = replace(database, name=self.optional("database") or database.name)
        except InvalidJobError as error:
            raise UnreadableUrlError(f"{self.where}.url: {error}") from None
        return replace(
            database,
            parameters=self.options("parameters") or database.parameters,
            driver=self.optional("driver"),
            password_variable=variable,
            password_as_written=written * (written != password),
        )


def _components(document: dict[str, Any], key: str, types: Collection[str]) -> list[_Config]:
    if not isinstance(document.get(key), list):
        raise InvalidJobError(f"the job needs a list of {key}")
    return [_Config(f"{key}[{index}]", component, types) for index, component in enumerate(document[key])]


def _choice(where: str, value: str, choices: Collection[str]) -> str:
    if value.lower() not in choices:
        raise InvalidJobError(f"{where}: {value or 'nothing'} is not known.{nearest(value, choices)}")
    return value.lower()


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _reader(config: _Config) -> Reader:
    view, sql = config.required("output_table"), config.optional("sql")
    if config.type == "hive":
        return HiveReader(view, config.required("database"), config.required("table"), sql)
    if config.type == "file":
        return FileReader(view, config.path(), config.choice("format", FILE_FORMATS, ""), config.options("options"))
    for key in ("pre_sql", "post_sql"):
        if config.optional(key):
            raise InvalidJobError(f"{config.where}.{key} is refused: a reader may only read")
    table = "" if sql and not is_sharded(config.optional("table")) else config.required("table")
    conditions = config.options("conditions")
    if not all(is_condition(name) and name.isidentifier() for name, _ in conditions):
        raise InvalidJobError(
            f"{config.where}.conditions: each name must be a word that starts with {CONDITION_PREFIX}"
        )
    return JdbcReader(view, config.database(), table, config.optional("where"), sql, config.options("jdbc"), conditions)


def _function(config: _Config) -> Function:
    return Function(config.required("name"), config.required("reference"), config.optional("folder"))


def _transformer(config: _Config) -> Transformer:
    return Transformer(
        config.required("output_table"),
        config.required("sql"),
        config.names("input_table"),
        config.optional("tmp_table"),
        _diff(config) if config.optional("diff") else None,
    )


def _diff(transformer: _Config) -> Diff:
    config = transformer.part("diff")
    lists = ("key", "columns", "ignored", "shown", "merged", "masked", "must_mask")
    fields: dict[str, Any] = {key: config.names(key) for key in lists}
    fields |= {key: config.options(key) for key in ("renamed", "tolerances")}
    diff = Diff(config.required("target"), tolerance=config.optional("tolerance"), **fields)
    if not diff.key:
        raise InvalidJobError(f"{config.where}.key is missing")
    amounts = [diff.tolerance or "0", *(amount for _, amount in diff.tolerances)]
    if not all(re.fullmatch(r"[0-9]{1,37}(\.[0-9]{1,37})?", amount) for amount in amounts):
        raise InvalidJobError(f"{config.where}: a tolerance must be a number such as 0.01")
    return diff


def _writer(config: _Config) -> Writer:
    name, input_table = config.optional("name"), config.optional("input_table")
    if config.type == "report":
        return ReportWriter(config.required("sql"), name, config.optional("columns_only") == "true")
    if config.type == "jdbc":
        mode = config.choice("save_mode", SAVE_MODES, "append")
        table, must_exist = config.required("table"), config.optional("must_exist") == "true"
        return TableWriter(config.database(), table, config.optional("sql"), input_table, mode, name, must_exist)
    path, limit = config.path(), config.optional("limit")
    if path.startswith("/"):
        path = ("hdfs://" if config.type == "hdfs_file" else "file://") + path
    if limit and not limit.isdecimal():
        raise InvalidJobError(f"{config.where}.limit must be a whole number")
    return FileWriter(
        path,
        input_table,
        serializer=config.choice("serializer", SERIALIZERS, "csv"),
        save_mode=config.choice("save_mode", SAVE_MODES, ""),
        partition_by=config.names("partition_by"),
        options=config.options("options"),
        limit=int(limit) if limit else None,
        omit_empty=config.optional("omit_empty") == "true",
        name=name,
        masked=config.names("masked"),
        must_mask=config.names("must_mask"),
    )


_TYPES: dict[type, str] = {
    JdbcReader: "JDBC",
    HiveReader: "HIVE",
    FileReader: "FILE",
    Transformer: "sql",
    TableWriter: "JDBC",
    FileWriter: "local_file",
    ReportWriter: "report",
    Function: "python",
}


def _component(component: Reader | Transformer | Writer | Function, with_secrets: bool) -> dict[str, Any]:
    return {"type": _TYPES[type(component)], "config": _config_of(component, with_secrets)}


def _config_of(component: Reader | Transformer | Writer | Function | Diff, with_secrets: bool) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for key, value in vars(component).items():
        if isinstance(value, Database):
            variable = value.password_variable or ("DQ_PASSWORD" if value.password else "")
            config.update(url=value.jdbc_url, driver=value.driver, user=value.user, password_env=variable)
            if with_secrets:
                config.update(password=quote_plus(value.password), password_env="", parameters=dict(value.parameters))
        elif key == "options":
            prefix = "jdbc" if isinstance(component, JdbcReader) else "options"
            config.update({f"{prefix}.{option}": setting for option, setting in value})
        elif isinstance(value, Diff):
            config[key] = _config_of(value, with_secrets)
        elif key in ("conditions", "renamed", "tolerances"):
            config[key] = dict(value)
        elif key == "input_tables":
            config["input_table"] = ",".join(value)
        else:
            config[key] = list(value) if isinstance(value, tuple) else value
    return {key: value for key, value in config.items() if value is not False and value not in (None, "", [], {})}
