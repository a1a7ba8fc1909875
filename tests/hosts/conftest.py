"""Scratch projects for real agent clients. `run.sh` starts these tests in a namespace with only loopback."""

import json
import os
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from mock_model import MockModel

HANDOFF = Path(os.environ["HANDOFF_BIN"])


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + [item for item in new if item not in old]
    return new


class Project:
    def __init__(self, scratch):
        self.scratch, self.home, self.root = scratch, scratch / "home", scratch / "home/project"
        self.root.mkdir(parents=True)
        (scratch / "tmp").mkdir()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
            "PATH": f"{HANDOFF.parent}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
        }
        self.prompt = "Do the task."
        self.is_cut_off = False
        self.put(self.home / ".bash_profile", f"PATH={self.env['PATH']}\n")
        self.put("src/a.txt", "alpha\n")
        self.put("forbidden/keep.txt", "kept\n")
        self.shell("git init -q -b main")
        self.commit()

    def put(self, path, content):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def add(self, path, settings):
        """Adds to a JSON file of settings, keeping what `setup` or a client has put there."""
        self.put(path, merged(json.loads(path.read_text()) if path.exists() else {}, settings))

    def shell(self, command):
        done = subprocess.run(
            shlex.split(command), cwd=self.root, env=self.env, text=True, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.shell("git add -A")
        self.shell("git -c user.name=test -c user.email=test@example.invalid commit -qm Work")

    def events(self, kind):
        return [json.loads(line) for line in self.shell(f"handoff log --json --type {kind}").splitlines()]

    def dispatch(self):
        made = self.shell(
            "handoff dispatch new --json --agent coder --task Work --success-criteria Done --must-not-touch forbidden/"
        )
        return json.loads(made)["id"]

    def serve(self, **script):
        self.mock = MockModel(script)
        return self.mock.url

    def client(self, *argv):
        with open(self.scratch / "client.log", "a") as log:
            child = self.child = subprocess.Popen(
                argv,
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                child.wait(150)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        (self.scratch / "requests.json").write_text(json.dumps(self.mock.requests, indent=1))
        assert child.returncode == 0 or self.is_cut_off, (self.scratch / "client.log").read_text()[-2000:]

    def signal_client(self, number):
        """A step of the model at which the client's processes get the signal, as when a terminal closes."""

        def step(_request):
            os.killpg(self.child.pid, number)
            return {"text": "Never received.", "delay": 20}

        return step

    def sent(self, lane="main"):
        """Each request of a lane that reached the model, as text."""
        return [json.dumps(request["body"]) for request in self.mock.requests if request["lane"] == lane]


@pytest.fixture
def project(tmp_path):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these through run.sh"
    return Project(tmp_path)


def pytest_terminal_summary(terminalreporter):
    """Prints what tests have measured, from which the docs' tables are made."""
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            for name, value in report.user_properties:
                terminalreporter.write_line(f"{name}: {value}")
