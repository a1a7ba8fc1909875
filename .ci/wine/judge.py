"""Judges the output of the tests under Wine, where there is no git.

A test that could not start git is counted apart. Any other failure fails the run.
"""

import re
import sys
from pathlib import Path

# The library's tests, and the command's.
SUITES = 2
NO_GIT = 'cannot start "git"'

VERDICT = re.compile(r"^test (\S+) \.\.\. (ok|FAILED)$", re.MULTILINE)
FAILURE = re.compile(r"^---- (\S+) stdout ----$(.*?)(?=^---- |^failures:$)", re.MULTILINE | re.DOTALL)


def main() -> int:
    log = Path(sys.argv[1]).read_text(errors="replace")
    if log.count("\ntest result: ") != SUITES:
        print(log[-5000:])
        print("A suite did not run to its end.")
        return 1

    verdicts = dict(VERDICT.findall(log))
    outputs = dict(FAILURE.findall(log))
    passed = [name for name, verdict in verdicts.items() if verdict == "ok"]
    failed = [name for name, verdict in verdicts.items() if verdict != "ok"]

    faults = [name for name in failed if NO_GIT not in outputs.get(name, "")]
    for name in faults:
        print(f"---- {name}{outputs.get(name, '')}")

    print(f"{len(passed)} passed, {len(faults)} failed, and {len(failed) - len(faults)} need git.")
    return 1 if faults or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
