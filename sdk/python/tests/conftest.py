"""Each test runs in an empty project, against the binary that came with the package."""

import os
import shutil
import subprocess
import sysconfig

import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("HANDOFF_"):
            monkeypatch.delenv(name)

    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def handoff():
    """Runs the binary, for what the SDK does not offer."""
    program = shutil.which("handoff", path=sysconfig.get_path("scripts"))

    def run(*arguments):
        return subprocess.run([program, *arguments], check=True, capture_output=True, encoding="utf-8").stdout

    return run


@pytest.fixture
def repository(project):
    """Makes the project a git repository with one tracked file."""
    (project / "schema.sql").write_text("one\n")

    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    subprocess.run(["git", "init", "--quiet"], check=True)
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", *identity, "commit", "--quiet", "--message=Start"], check=True)
    return project
