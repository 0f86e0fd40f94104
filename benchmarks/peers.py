"""Each peer gets an environment of its own, under .bench/, when it is first needed."""

import subprocess
import sys
from pathlib import Path

from tests.support.programs import conda_program

FOLDER = Path(__file__).parents[1] / ".bench"

# Installed one list after the other. Soda's pinned driver cannot log in to MariaDB.
REQUIREMENTS = {
    "soda": [["soda-core-mysql==3.5.6", "soda-core-postgres==3.5.6", "setuptools"], ["mysql-connector-python>=9"]],
    "cuallee": [["cuallee==0.15.4", "duckdb", "pandas"]],
    "reladiff": [["reladiff[mysql,postgresql]==0.6.*", "psycopg2-binary"]],
}
OLDER_PYTHONS = {"reladiff": "python=3.13"}  # its thread pool fails on later ones


def programs_of(peer):
    """The folder that has its python and its commands."""
    programs, record = FOLDER / peer / "bin", FOLDER / peer / "requirements"
    if not record.exists() or record.read_text() != str(REQUIREMENTS[peer]):
        print(f"  installing {peer}", file=sys.stderr)
        python = conda_program(OLDER_PYTHONS[peer]) / "bin/python" if peer in OLDER_PYTHONS else sys.executable
        subprocess.run([python, "-m", "venv", "--clear", FOLDER / peer], check=True)
        for packages in REQUIREMENTS[peer]:
            options = ["--quiet", "--quiet", "--disable-pip-version-check", "--no-warn-conflicts"]
            subprocess.run([programs / "pip", "install", *options, *packages], check=True, stdout=sys.stderr)
        record.write_text(str(REQUIREMENTS[peer]))
    return programs
