"""The wheel, as uv and pip install it."""

import base64
import csv
import hashlib
import sys
import zipfile
from pathlib import Path

import pytest
from support import Machine


@pytest.fixture
def wheels(release: Path) -> list[str]:
    """The flags by which an installer finds the wheel, and nothing else."""
    return ["--no-index", "--find-links", str(release / "wheels")]


def test_uvx_runs_it_by_the_packages_name(wheels: list[str], machine: Machine) -> None:
    machine.assert_is_handoff("uvx", *wheels, "handoff-ledger")


def test_uv_puts_the_binary_itself_on_the_path(wheels: list[str], machine: Machine) -> None:
    machine.ok("uv", "tool", "install", *wheels, "handoff-ledger")

    assert (machine.home / ".local/bin/handoff").read_bytes().startswith(b"\x7fELF")
    machine.assert_is_handoff("handoff")


def test_the_second_command_says_when_the_binary_is_gone(wheels: list[str], machine: Machine) -> None:
    machine.ok("uv", "tool", "install", *wheels, "handoff-ledger")
    (machine.home / ".local/bin/handoff").resolve().unlink()

    done = machine.run("handoff-ledger", "resume")

    assert done.returncode == 4
    assert "hint: reinstall handoff-ledger" in done.stderr


def test_pip_installs_an_sdk_that_finds_its_binary(wheels: list[str], machine: Machine) -> None:
    python = machine.home / "venv/bin/python"
    machine.ok(sys.executable, "-m", "venv", "--without-pip", machine.home / "venv")
    machine.ok(sys.executable, "-m", "pip", "--python", python, "install", *wheels, "handoff-ledger")

    script = "from handoff_ledger import Ledger; Ledger().write({'task': 'Export'}); print(Ledger().brief().data)"
    assert "Export" in machine.ok(python, "-c", script)


def test_the_record_holds_the_hash_of_every_file(release: Path) -> None:
    [path] = (release / "wheels").iterdir()
    with zipfile.ZipFile(path) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}

    [record] = [name for name in files if name.endswith("/RECORD")]
    rows = list(csv.reader(files.pop(record).decode().splitlines()))

    expected = [[record, "", ""]]
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        expected.append([name, f"sha256={digest}", str(len(content))])
    assert sorted(rows) == sorted(expected)


def test_each_wheel_is_tagged_for_what_its_binary_needs(stand_in_release: Path) -> None:
    tags = {path.stem.rpartition("-")[2] for path in (stand_in_release / "wheels").iterdir()}

    assert tags == {
        "manylinux_2_28_x86_64",
        "manylinux_2_17_aarch64",
        "macosx_10_12_x86_64",
        "macosx_11_0_arm64",
        "win_amd64",
    }
