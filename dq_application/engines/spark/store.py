"""Files through Hadoop's own clients in Spark's JVM, with the cluster's settings and login."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from dq_application.engines.spark.errors import is_from_spark, raise_if_interrupted, root_message
from dq_application.job.locations import Location
from dq_application.sources.files.hadoop_conf import CONF_DIR_SETTING, hadoop_conf, own_settings
from dq_application.sources.files.stores import Entry, Store

_BLOCK = 1 << 16
_S3_CLASSES = ("org.apache.hadoop.fs.s3a.", "com/amazonaws/", "com.amazonaws.", "software.amazon.awssdk")


def follow_hadoop_settings(session: Any, settings: Mapping[str, str]) -> None:
    """A Spark that was already running, or started without the job's HADOOP_CONF_DIR, has not seen them."""
    is_seen = settings.get(CONF_DIR_SETTING) in (None, os.environ.get("HADOOP_CONF_DIR"))
    for key, value in (own_settings(settings) if is_seen else hadoop_conf(settings)).items():
        session.conf.set(key, value)


def spark_url(session: Any, url: str) -> str:
    """A bare path is on this machine, whatever Hadoop's default. Only some vendors' Spark knows `s3://`."""
    location = Location.of(url)
    if location.scheme == "s3" and not configuration(session).get("fs.s3.impl"):
        return f"s3a://{location.authority}{location.path}"
    if not location.is_local and not location.authority:
        default = Location.of(configuration(session).get("fs.defaultFS"))
        return (default if default.scheme == location.scheme else location).origin + location.path
    return f"file://{location.url}" if location.is_local else location.origin + location.path


class HadoopStore(Store):
    def __init__(self, session: Any, origin: str) -> None:
        self._jvm, self._origin = session._jvm, origin
        self._root = spark_url(session, origin).removesuffix("/")
        self._new_path = self._jvm.org.apache.hadoop.fs.Path
        with _as_os_errors():
            self._system = self._path(origin).getFileSystem(configuration(session))

    def entry(self, url: str) -> Entry | None:
        with _as_os_errors():
            path = self._path(url)
            return _entry(url, self._system.getFileStatus(path)) if self._system.exists(path) else None

    def entries(self, folder: str) -> list[Entry]:
        with _as_os_errors():
            listing = self._system.listStatus(self._path(folder))
            return [_entry(f"{folder}/{status.getPath().getName()}", status) for status in listing]

    def open(self, file: Entry) -> IO[bytes]:
        with _as_os_errors():
            stream = self._system.open(self._path(file.url))
        return io.BufferedReader(_JavaStream(stream, file.size, self._jvm.org.apache.commons.io.IOUtils), _BLOCK)

    def move_in(self, file: Path, url: str) -> None:
        with _as_os_errors():
            self._system.copyFromLocalFile(self._new_path(f"file://{file}"), self._path(url))

    def rename(self, url: str, new_url: str) -> None:
        with _as_os_errors():
            # Hadoop would move it into a folder that is in the way.
            if self.entry(new_url) or not self._system.rename(self._path(url), self._path(new_url)):
                raise OSError(f"{url} could not be renamed")

    def remove(self, url: str) -> None:
        with _as_os_errors():
            self._system.delete(self._path(url), True)

    def _path(self, url: str) -> Any:
        return self._new_path(self._root + (url.removeprefix(self._origin) or "/"))


class _JavaStream(io.RawIOBase):
    def __init__(self, stream: Any, size: int, utilities: Any) -> None:
        self._stream, self._left, self._utilities = stream, size, utilities

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._left)
        with _as_os_errors():
            buffer[:size] = self._utilities.toByteArray(self._stream, size) if size else b""
        self._left -= size
        return size

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _as_os_errors():
                self._stream.close()


def configuration(session: Any) -> Any:
    return session._jsparkSession.sessionState().newHadoopConf()


def _entry(url: str, status: Any) -> Entry:
    return Entry(url, status.isDirectory(), status.getLen())


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise_if_interrupted(error)
        if not is_from_spark(error):
            raise
        message = root_message(error)
        if "ClassNotFoundException" in str(error) and any(name in message for name in _S3_CLASSES):
            message = "Spark needs the package org.apache.hadoop:hadoop-aws, of its own Hadoop's release, for S3"
        if message.endswith("jersey.internal.RuntimeDelegateImpl"):  # Hadoop 3.5.0's shaded client lacks it
            message = "this Spark's Hadoop client fails on WebHDFS; write the path as hdfs://"
        raise OSError(message) from None
