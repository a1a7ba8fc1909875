"""Tests of the release's packages, for Linux. RELEASE_DIR names the folder that packaging/release.py wrote."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from support import HEADERS, Machine, Word, run_script, stand_in_binary

TOOLS = ["dirname", "git", "gzip", "node", "npm", "npx", "realpath", "sh", "sha256sum", "tar", "uv", "uvx"]


@pytest.fixture(scope="session")
def release() -> Path:
    if "RELEASE_DIR" not in os.environ:
        pytest.exit("RELEASE_DIR is not set; set it to the folder that packaging/release.py wrote", returncode=2)
    return Path(os.environ["RELEASE_DIR"]).resolve()


@pytest.fixture(scope="session")
def stand_in_release(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A release for every platform, of binaries that are only headers."""
    folder = tmp_path_factory.mktemp("stand-ins")
    arguments: list[Word] = ["--out", folder / "out"]
    for target in HEADERS:
        arguments += ["--binary", stand_in_binary(folder, target)]

    done = run_script(*arguments)
    assert done.returncode == 0, done.stderr
    return folder / "out"


@pytest.fixture
def machine(tmp_path: Path) -> Machine:
    home = tmp_path / "home"
    project = tmp_path / "a project"
    tools = tmp_path / "tools"
    for folder in [home, project, tools]:
        folder.mkdir()

    # Links to single tools leave out Rust and any other handoff, even where those share a folder with them.
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for tool in TOOLS:
        found = shutil.which(tool, path=search_path)
        assert found, f"{tool} is not installed; run `.ci/run tools`"
        (tools / tool).symlink_to(found)

    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(home / ".local/bin"), str(tools)]),
        "UV_OFFLINE": "1",
        "UV_PYTHON": sys.executable,
        "npm_config_audit": "false",
        "npm_config_prefix": str(home / ".local"),
        "npm_config_update_notifier": "false",
    }
    machine = Machine(home, project, environment)

    # Otherwise a repository or a ledger in a folder above would be taken for the project.
    machine.ok("git", "init", "--quiet")
    return machine
