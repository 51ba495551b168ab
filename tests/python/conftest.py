import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def project():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def in_project(project, monkeypatch):
    monkeypatch.chdir(project)


@pytest.fixture
def command():
    """Runs the command line that the package holds."""

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "stagesim", *map(str, arguments)], capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def printed_json(command):
    return lambda *arguments: json.loads(command(*arguments, "--json").stdout)
