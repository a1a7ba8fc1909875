"""The npm packages, as npm installs them from a registry, and their launcher."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import HEADERS, TIMEOUT_SECONDS, Machine, npm_registry

LAUNCHER = "node_modules/.bin/handoff"


@pytest.fixture(scope="module")
def registry(release: Path) -> Iterator[str]:
    with npm_registry(release / "npm") as url:
        yield f"--registry={url}"


@pytest.fixture
def installed(registry: str, machine: Machine) -> Machine:
    machine.ok("npm", "install", registry, "--prefix=.", "handoff-ledger")
    return machine


def binary_of(machine: Machine) -> Path:
    [binary] = machine.project.glob("node_modules/handoff-ledger-*/bin/*")
    return binary


def error_after(preload: str, machine: Machine) -> str:
    """What the launcher says once this script has disguised the platform."""
    script = machine.home / "preload.cjs"
    script.write_text(preload)

    done = machine.run("node", "--require", script, LAUNCHER, "resume")
    assert done.returncode == 4
    return done.stderr


def test_npx_runs_it_by_the_packages_name(registry: str, machine: Machine) -> None:
    machine.assert_is_handoff("npx", "--yes", registry, "handoff-ledger")


def test_a_global_install_puts_it_on_the_path(registry: str, machine: Machine) -> None:
    machine.ok("npm", "install", "--global", "--ignore-scripts", registry, "handoff-ledger")

    machine.assert_is_handoff("handoff")


def test_the_sdk_finds_the_binary_that_came_with_it(installed: Machine) -> None:
    script = """
        const { Ledger } = require("handoff-ledger");
        new Ledger().write({ task: "Export" });
        console.log(new Ledger().brief().data);
    """
    assert "Export" in installed.ok("node", "--eval", script)

    installed.environment["HANDOFF_BIN"] = "./another-handoff"
    assert "./another-handoff ENOENT" in installed.run("node", "--eval", script).stderr


@pytest.mark.parametrize(
    ("flags", "target"),
    [
        ("--os=linux --cpu=x64 --libc=glibc", "x86_64-unknown-linux-gnu"),
        ("--os=linux --cpu=arm64 --libc=glibc", "aarch64-unknown-linux-gnu"),
        ("--os=darwin --cpu=x64", "x86_64-apple-darwin"),
        ("--os=darwin --cpu=arm64", "aarch64-apple-darwin"),
        ("--os=win32 --cpu=x64", "x86_64-pc-windows-msvc"),
        ("--os=linux --cpu=x64 --libc=musl", None),
    ],
)
def test_npm_takes_only_the_platforms_own_binary(
    stand_in_release: Path, machine: Machine, flags: str, target: str | None
) -> None:
    with npm_registry(stand_in_release / "npm") as url:
        machine.ok("npm", "install", f"--registry={url}", "--prefix=.", *flags.split(), "handoff-ledger")

    binaries = [path.read_bytes() for path in machine.project.glob("node_modules/handoff-ledger-*/bin/*")]
    assert binaries == ([HEADERS[target]] if target else [])


@pytest.mark.parametrize("sent", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_binary_and_then_the_launcher(installed: Machine, sent: signal.Signals) -> None:
    # Popen keeps its end of the pipe open, so that only the signal can end the server.
    with subprocess.Popen(
        [LAUNCHER, "mcp"],
        cwd=installed.project,
        env=installed.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as launcher:
        assert launcher.stdin and launcher.stdout
        launcher.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(launcher.stdout.readline())["id"] == 1

        launcher.send_signal(sent)

        assert launcher.wait(TIMEOUT_SECONDS) == -sent
        # A binary that was left running would still hold the other end.
        with pytest.raises(BrokenPipeError):
            launcher.stdin.write(b"\n")


def test_a_signal_that_node_ignores_is_no_success(installed: Machine) -> None:
    binary_of(installed).write_text("#!/bin/sh\nkill -PIPE $$\n")

    assert installed.run(LAUNCHER).returncode == 128 + signal.SIGPIPE


def test_a_hook_does_not_take_the_launcher_for_its_host(installed: Machine) -> None:
    installed.ok(LAUNCHER, "write", "--task", "Export")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(installed.project), "prompt": "Go"}

    # Windows' shims name the file itself, and not a link to it.
    launcher = (installed.project / LAUNCHER).resolve()
    installed.ok("node", launcher, "hook", "claude", stdin=json.dumps(payload))

    [trail] = installed.project.glob(".handoff/trails/*-*")
    assert f'"process":{{"id":{os.getpid()},' in trail.read_text()


def test_an_unsupported_platform_is_named(installed: Machine) -> None:
    error = error_after('Object.defineProperty(process, "arch", { value: "riscv64" });', installed)

    assert "no binary for linux-riscv64, only for linux-x64, linux-arm64, darwin-x64" in error
    assert "hint: build handoff with `cargo install" in error


def test_linux_without_glibc_is_named(installed: Machine) -> None:
    binary_of(installed).unlink()

    error = error_after("process.report.getReport = () => ({ header: {} });", installed)

    assert "no binary for Linux without glibc" in error


def test_an_install_without_optional_packages_is_explained(registry: str, machine: Machine) -> None:
    machine.ok("npm", "install", registry, "--prefix=.", "--omit=optional", "handoff-ledger")

    done = machine.run(LAUNCHER, "resume")

    assert done.returncode == 4
    assert "which holds the binary, is not installed" in done.stderr
    assert "--include=optional" in done.stderr


def test_a_binary_that_cannot_be_started_is_explained(installed: Machine) -> None:
    binary_of(installed).chmod(0o644)

    done = installed.run(LAUNCHER, "resume")

    assert done.returncode == 4
    assert done.stderr.startswith("error: cannot run handoff: ")
