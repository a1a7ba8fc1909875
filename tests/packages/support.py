"""A user's machine that has no Rust, and stand-ins for the npm registry and for other platforms' binaries."""

import dataclasses
import http.server
import json
import os
import subprocess
import sys
import tarfile
import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
VERSION = PACKAGE["version"]
TIMEOUT_SECONDS = 120

Word = str | Path
Finished = subprocess.CompletedProcess[str]

# The start of a binary for each target, which is all that the script reads.
ELF_START = b"\x7fELF".ljust(18, b"\0")
HEADERS = {
    "x86_64-unknown-linux-gnu": ELF_START + b"\x3e\0GLIBC_2.9\0GLIBC_2.28\0GLIBC_2.3.4\0",
    "aarch64-unknown-linux-gnu": ELF_START + b"\xb7\0GLIBC_2.4\0",
    "x86_64-apple-darwin": b"\xcf\xfa\xed\xfe\x07\0\0\x01",
    "aarch64-apple-darwin": b"\xcf\xfa\xed\xfe\x0c\0\0\x01",
    "x86_64-pc-windows-msvc": b"MZ".ljust(0x3C, b"\0") + b"\x40\0\0\0PE\0\0\x64\x86",
}


@dataclasses.dataclass
class Machine:
    """A project far from the checkout, with a new home and only a few tools on the PATH."""

    home: Path
    project: Path
    environment: dict[str, str]

    def run(self, *command: Word, stdin: str = "") -> Finished:
        return subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def ok(self, *command: Word, stdin: str = "") -> str:
        done = self.run(*command, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def assert_is_handoff(self, *command: Word) -> None:
        """Does the main job with this command, which must pass on awkward arguments, stdin and exit codes."""
        assert self.ok(*command, "--version") == f"handoff {VERSION}\n"

        task = "Export \"süß\" $HOME 'invoices' *"
        self.ok(*command, "write", "--task", task)
        assert json.loads(self.ok(*command, "resume", "--json"))["task"] == task

        request = {"jsonrpc": "2.0", "id": 7, "method": "ping"}
        answer = self.run(*command, "mcp", stdin=json.dumps(request) + "\n")
        assert json.loads(answer.stdout)["id"] == 7

        refused = self.run(*command, "--no-such-flag")
        assert refused.returncode == 2
        assert "--no-such-flag" in refused.stderr


def run_script(*arguments: Word, root: Path = ROOT, path: str | None = None) -> Finished:
    command: list[Word] = [sys.executable, "-B", root / "packaging/release.py", *arguments]
    environment = os.environ | {"PATH": path or os.environ["PATH"]}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def stand_in_binary(folder: Path, target: str) -> Path:
    path = folder / target
    path.write_bytes(HEADERS[target])
    return path


def manifest_of(tarball: Path) -> dict[str, Any]:
    with tarfile.open(tarball) as tar:
        file = tar.extractfile("package/package.json")
        assert file is not None
        manifest: dict[str, Any] = json.load(file)
        return manifest


@contextmanager
def npm_registry(folder: Path) -> Iterator[str]:
    """Serves a folder's tarballs on loopback as if they were published, and gives the registry's URL."""
    answers: dict[str, bytes] = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answers.get(self.path, b"{}")
            self.send_response(200 if self.path in answers else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for tarball in folder.glob("*.tgz"):
            manifest = manifest_of(tarball)
            manifest["dist"] = {"tarball": f"{url}/{tarball.name}"}
            listing = {"name": manifest["name"], "dist-tags": {"latest": VERSION}, "versions": {VERSION: manifest}}

            answers[f"/{manifest['name']}"] = json.dumps(listing).encode()
            answers[f"/{tarball.name}"] = tarball.read_bytes()

        threading.Thread(target=server.serve_forever).start()
        try:
            yield url
        finally:
            server.shutdown()
