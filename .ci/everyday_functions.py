"""Lists the functions that everyday commands run, which `build.rs` has the linker put side by side.

Run it from the repository's root, on x86-64 Linux with valgrind installed. It takes a release build's time.
If it fails, it leaves the list empty, and `git restore` brings that back.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LIST = Path("src/bin/handoff/everyday-functions.txt")
HEADER = "# Written by .ci/everyday_functions.py. A paragraph has what one command runs, and none before it does."

# What the compiler adds to a function's name, and changes from one build to the next.
RUST_HASH = re.compile(r"(?<=17h)[0-9a-f]{16}E.*")
CRATE_HASH = re.compile(r"(?<=Cs)[0-9A-Za-z]{10,11}(?=_)")
SUFFIX = re.compile(r"(\.(llvm|part|constprop|isra|cold)\b|').*")
# Valgrind's names for code that has none, such as "(below main)", do not match this.
LINKABLE = re.compile(r"[A-Za-z_][\w$.*]*")

WRITE = ["write", "--feature", "f", "--task", "Retry", "--next-steps", "Cap the delay", "--key-files", "a.rs — start"]
ADD_OUTPUT = ["index", "add-output", "f", "Mapper", "a.rs", '{"slice": "pay"}']
DISPATCH = ["dispatch", "new", "--feature", "f", "--agent", "coder", "--task", "Work", "--success-criteria", "Tests"]


@dataclass
class Call:
    arguments: list[str]
    stdin: str = ""


@dataclass
class Scratch:
    """A git project in which to run the binary."""

    binary: Path
    home: Path

    @property
    def root(self) -> Path:
        return self.home / "project"

    def run(self, command: list[str], stdin: str = "") -> str:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        done = subprocess.run(
            command, cwd=self.root, env=environment, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        )
        return done.stdout

    def handoff(self, call: Call) -> str:
        return self.run([str(self.binary), *call.arguments], call.stdin)

    def hook(self, event: str, **fields: object) -> Call:
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(self.root), **fields}
        return Call(["hook", "claude"], json.dumps(payload))

    def functions_run_by(self, call: Call) -> set[str]:
        profile = self.home / "profile"
        valgrind = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        self.run([*valgrind, f"--callgrind-out-file={profile}", str(self.binary), *call.arguments], call.stdin)

        names = set()
        is_in_our_binary = False
        for line in profile.read_text().splitlines():
            key, _, value = line.partition("=")
            if key == "ob":
                is_in_our_binary = value == str(self.binary)
            elif key == "fn" and is_in_our_binary:
                names.add(value)

        if not names:
            sys.exit("valgrind has named no function of the binary; see that it is not stripped")
        return names


def build_for_tracing() -> Path:
    # Valgrind cannot name the functions that the linker has moved, so this build moves none.
    LIST.write_text(HEADER + "\n")
    subprocess.run(["cargo", "rustc", "--release", "--bin", "handoff", "--", "-C", "strip=none"], check=True)
    return Path(os.environ.get("CARGO_TARGET_DIR", "target"), "release/handoff")


def prepare(scratch: Scratch) -> str:
    """Makes a ledger with a handoff and a claimed dispatch, and gives the dispatch's id."""
    scratch.root.mkdir()
    (scratch.root / "a.rs").write_text("pub struct Queue;\n")
    scratch.run(["git", "init", "--quiet", "--initial-branch", "main"])
    scratch.run(["git", "add", "."])
    scratch.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Start"])

    scratch.handoff(Call(WRITE))
    scratch.handoff(Call(["index", "create", "f"]))
    created = scratch.handoff(Call([*DISPATCH, "--must-read", "a.rs", "--must-not-touch", "lib/", "--json"]))
    dispatch: str = json.loads(created)["id"]
    scratch.handoff(Call(["dispatch", "claim", dispatch, "--session-id", "s"]))

    # These stay beyond the cache, so that each command folds them, as it does on any day.
    scratch.handoff(Call(ADD_OUTPUT))
    scratch.handoff(Call(WRITE))
    return dispatch


def everyday_calls(scratch: Scratch, dispatch: str) -> list[Call]:
    """The calls to trace, the most frequent first."""
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "a.rs"}}
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.rs"}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "touch b.rs"}}

    return [
        scratch.hook("PreToolUse", **edit),
        scratch.hook("PreToolUse", **read),
        scratch.hook("Stop", session_id="idle", last_assistant_message="Done."),
        scratch.hook("PreToolUse", **shell),
        scratch.hook("PostToolUse", **shell, tool_response={"stdout": ""}),
        scratch.hook("UserPromptSubmit", prompt="Cap the delay"),
        Call(["dispatch", "allows", dispatch, "--write", "a.rs"]),
        Call(["index", "get-context", "f", "Mapper"]),
        Call(["resume"]),
        Call(WRITE),
        Call(ADD_OUTPUT),
        scratch.hook("SessionStart", session_id="next", source="startup"),
    ]


def lasting_start_of(name: str) -> str:
    """The start of a function's name that other builds share. A star stands for any text."""
    name = SUFFIX.sub("", name)
    name = RUST_HASH.sub("", name)
    return CRATE_HASH.sub("*", name)


def main() -> None:
    binary = build_for_tracing()
    paragraphs = [HEADER]

    with tempfile.TemporaryDirectory() as home:
        scratch = Scratch(binary.resolve(), Path(home))
        dispatch = prepare(scratch)

        listed: set[str] = set()
        for call in everyday_calls(scratch, dispatch):
            # A session's first call does more than its later ones.
            scratch.handoff(call)
            names = {lasting_start_of(name) for name in scratch.functions_run_by(call)}

            new = {name for name in names - listed if LINKABLE.fullmatch(name)}
            if new:
                paragraphs.append("\n".join(sorted(new)))
            listed |= new

    LIST.write_text("\n\n".join(paragraphs) + "\n")


if __name__ == "__main__":
    main()
