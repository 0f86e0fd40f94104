"""Makes sure that a folder of rows never looks complete before it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from dq_application.errors import QueryError
from dq_application.job.locations import HDFS_SCHEMES, Location
from dq_application.job.model import FileWriter
from dq_application.sources.files.stores import Store, trying_to

_MARK = "_SUCCESS"


@contextmanager
def whole_folder(store: Store, writer: FileWriter, scratch: Path) -> Iterator[str]:
    """Gives the folder to fill: a hidden one that then gets its name or, where that cannot be, the real one.

    Either way `_SUCCESS` is the last to come. An object store cannot rename, and older files may have to stay.
    """
    location = Location.of(writer.path)
    folder = location.url
    hidden = f"{folder.rpartition('/')[0]}/.{uuid4().hex[:12]}"
    with trying_to("write", folder):
        is_taken = store.entry(folder) is not None
        if is_taken and writer.save_mode not in ("append", "overwrite"):
            raise QueryError(f"{writer.path} already exists")
        # Spark's settings decide whether an overwrite spares other partitions.
        keeps_files = is_taken and (writer.save_mode == "append" or bool(writer.partition_by))
        can_rename = location.scheme in ("file", "viewfs", *HDFS_SCHEMES)
        target = f"{hidden}.part" if can_rename and not keeps_files else folder
        if is_taken and target == folder:
            store.remove(f"{folder}/{_MARK}")
            if not keeps_files:
                store.remove(folder)
        try:
            yield target
            (mark := scratch / _MARK).touch()
            store.move_in(mark, f"{target}/{_MARK}")
            if target != folder:
                _put_in_place(store, target, folder, f"{hidden}.old" if is_taken else "")
        except BaseException:
            if not keeps_files:
                with suppress(Exception):  # the first fault is the one to tell
                    store.remove(target)
            raise


def _put_in_place(store: Store, draft: str, folder: str, aside: str) -> None:
    if aside:
        store.rename(folder, aside)
    store.rename(draft, folder)
    if aside:
        store.remove(aside)
