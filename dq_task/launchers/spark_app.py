"""Builds the one file that spark-submit runs, so that a cluster needs nothing of ours installed."""

import hashlib
import marshal
import os
import sys
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER, find_spec
from pathlib import Path

from dq_application import __version__

_PACKAGES = ("dq_application", "sqlglot", "tzdata", "fastavro", "openpyxl", "et_xmlfile")
_LEFT_OUT = (".pyc", ".so", ".pyd", ".pyx", ".pyi", ".c")
# Any Python must be able to read this far.
_MAIN = """\
import sys

if sys.version_info < (3, 9):
    sys.exit("dq: Python 3.9 or later is needed; name one in spark.pyspark.python")

from dq_application.__main__ import run_as_process

run_as_process(default_engine="spark")
"""
_UNCHECKED_BYTECODE = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def spark_app(folder: Path | None = None) -> Path:
    """The file is a zip archive, named .py for spark-submit. It is built once for each state of the sources."""
    folder = folder or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dq"
    files = dict(_files())
    state = [
        sys.version,
        _MAIN,
        *((name, file.stat().st_size, file.stat().st_mtime_ns) for name, file in files.items()),
    ]
    app = folder.absolute() / f"dq-{__version__}-{hashlib.sha256(repr(state).encode()).hexdigest()[:12]}.py"
    if not app.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = app.with_suffix(f".{os.urandom(4).hex()}")
        _pack(files, unfinished)
        unfinished.replace(app)
    return app


def _files() -> Iterator[tuple[str, Path]]:
    for spec in filter(None, map(find_spec, _PACKAGES)):
        root = Path(str(spec.origin)).parent
        for file in sorted(root.rglob("*")):
            if file.suffix not in _LEFT_OUT and file.is_file():
                yield file.relative_to(root.parent).as_posix(), file


def _pack(files: dict[str, Path], target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__main__.py", _MAIN)
        for name, file in files.items():
            archive.writestr(name, content := file.read_bytes())
            if name.endswith(".py"):  # another release of Python ignores this, and compiles the source
                code = compile(content, name, "exec", dont_inherit=True)
                archive.writestr(f"{name}c", _UNCHECKED_BYTECODE + marshal.dumps(code))
