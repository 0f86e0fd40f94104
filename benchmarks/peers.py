"""Each peer gets an environment of its own, under .bench/, when it is first needed."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".bench"

# Installed one list after the other. Soda's pinned driver cannot log in to MariaDB.
REQUIREMENTS = {
    "soda": [["soda-core-mysql==3.5.6", "soda-core-postgres==3.5.6", "setuptools"], ["mysql-connector-python>=9"]],
    "cuallee": [["cuallee==0.15.4", "duckdb", "pandas"]],
    "reladiff": [["reladiff[mysql,postgresql]==0.6.*", "psycopg2-binary"]],
}


def programs_of(peer):
    """The folder that has its python and its commands."""
    programs, record = FOLDER / peer / "bin", FOLDER / peer / "requirements"
    if not record.exists() or record.read_text() != str(REQUIREMENTS[peer]):
        print(f"  installing {peer}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", FOLDER / peer], check=True)
        for packages in REQUIREMENTS[peer]:
            options = ["--quiet", "--quiet", "--disable-pip-version-check", "--no-warn-conflicts"]
            subprocess.run([programs / "pip", "install", *options, *packages], check=True, stdout=sys.stderr)
        record.write_text(str(REQUIREMENTS[peer]))
    return programs
