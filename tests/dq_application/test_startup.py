"""`sqlglot[c]` installs a compiled module beside each of SQLGlot's sources."""

import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES


def test_our_own_process_loads_sqlglot_from_source(tmp_path):
    (package := tmp_path / "sqlglot").mkdir()
    (package / "__init__.py").touch()
    (package / "parser.py").write_text("print('from source')")
    (package / f"parser{EXTENSION_SUFFIXES[0]}").touch()
    script = "from dq_application.startup import tune_process; tune_process(); import sqlglot.parser"
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "from source\n", ran.stderr
