"""Runs the `handoff` binary, which holds every rule."""

import dataclasses
import errno
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Mapping
from os import PathLike

from ._errors import HandoffError, error_for

AnyPath = str | PathLike[str]


@dataclasses.dataclass(frozen=True)
class Finished:
    """How a run of the binary ended."""

    exit_code: int
    stdout: str
    stderr: str

    def messages(self, label: str) -> list[str]:
        """The messages with this label, such as `warning`. Each goes on through its indented lines."""
        return re.findall(rf"^{label}: (.*(?:\n .*)*)", self.stderr, re.MULTILINE)

    def error(self) -> HandoffError:
        """The fault that the binary reported."""
        printed = self.stderr.strip() or self.stdout.strip()
        if not printed:
            return error_for(self.exit_code, f"handoff ended with code {self.exit_code}", "run `handoff doctor`")

        # Warnings, or a checked command's own errors, may come before the binary's last word.
        last_error = re.split(r"^error: ", printed, flags=re.MULTILINE)[-1]
        cause, _, hint = last_error.partition("\nhint: ")
        return error_for(self.exit_code, cause, hint, printed)

    def checked(self) -> "Finished":
        """This run, unless it failed."""
        if self.exit_code != 0:
            raise self.error()
        return self


def program() -> str:
    """`HANDOFF_BIN`, else the binary that came with this package, else the one on the PATH."""
    found = (
        os.environ.get("HANDOFF_BIN")
        or shutil.which("handoff", path=sysconfig.get_path("scripts"))
        or shutil.which("handoff")
    )
    if not found:
        raise error_for(4, "cannot find the handoff binary", "reinstall handoff-ledger, or set HANDOFF_BIN")
    return found


def flag(name: str, value: AnyPath | None) -> list[str]:
    """A flag, if it has a value. The equals sign keeps a value that starts with a dash from being read as a flag."""
    return [f"--{name}={value}"] if value else []


def flags(name: str, values: Iterable[str]) -> list[str]:
    """The flag, once for each value."""
    # A bare string would otherwise be taken letter by letter.
    if isinstance(values, str):
        values = [values]
    return [f"--{name}={value}" for value in values]


def switch(name: str, is_on: bool) -> list[str]:
    """A flag that takes no value."""
    return [f"--{name}"] if is_on else []


def run(folder: AnyPath, *arguments: str, stdin: str = "", environment: Mapping[str, str] | None = None) -> Finished:
    """Runs the binary as if started in `folder`. It raises only if the binary cannot be started."""
    command = [program(), "-C", os.path.abspath(folder), *arguments]

    try:
        # Bytes, since text mode would rewrite line ends.
        done = subprocess.run(command, input=stdin.encode(), env=environment, capture_output=True, check=False)
    except ValueError as error:
        raise error_for(2, f"cannot pass a text to handoff: {error}", "take that character out") from error
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise error_for(2, "a text is too long for a command line", "put it in a file, and name that") from error
        raise error_for(4, f"cannot run handoff: {error}", "install it, or set HANDOFF_BIN") from error

    stdout = done.stdout.decode(errors="replace")
    stderr = done.stderr.decode(errors="replace")
    return Finished(done.returncode, stdout, stderr)
