"""Runs the `handoff` binary, which holds every rule."""

import os
import shutil
import subprocess
import sysconfig


class HandoffError(Exception):
    """The binary failed. The message names the cause and the fix."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def program() -> str:
    """`HANDOFF_BIN`, else the binary that came with this package, else the one on the PATH."""
    found = (
        os.environ.get("HANDOFF_BIN")
        or shutil.which("handoff", path=sysconfig.get_path("scripts"))
        or shutil.which("handoff")
    )
    if not found:
        raise HandoffError("cannot find the handoff binary; reinstall handoff-ledger, or set HANDOFF_BIN", 4)
    return found


def run(*arguments: str, cwd: str | None = None) -> str:
    done = subprocess.run(
        [program(), *arguments], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode != 0:
        raise HandoffError(done.stderr.strip() or done.stdout.strip(), done.returncode)
    return done.stdout
