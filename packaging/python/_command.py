"""The `handoff-ledger` command of the released wheel. It runs `handoff`, which is installed beside it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

EXIT_IO_ERROR = 4


def main() -> int:
    # uv and pipx put a link to this command on the PATH.
    folder = Path(sys.argv[0]).resolve().parent

    try:
        return run(folder, sys.argv[1:])
    except OSError as error:
        print(f"error: cannot run handoff in {folder}: {error.strerror}", file=sys.stderr)
        print("hint: reinstall handoff-ledger", file=sys.stderr)
        return EXIT_IO_ERROR


def run(folder: Path, arguments: list[str]) -> int:
    if sys.platform == "win32":
        # Windows cannot replace a process. Its console gives Ctrl-C to the binary too, which decides when both end.
        signal.signal(signal.SIGINT, lambda _number, _frame: None)
        return subprocess.call([folder / "handoff.exe", *arguments])

    # Python ignores this signal, and the binary and its checks would inherit that.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

    program = str(folder / "handoff")
    os.execv(program, [program, *arguments])
