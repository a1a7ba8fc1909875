"""Has the binary read and render a handoff without touching the project's ledger."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._binary import AnyPath, Finished, flag, run

HANDOFF_PATH = ".claude/plan-progress.md"

# These are the parts that each handoff states anew. Questions and standing items outlive it.
OWN_PARTS = ("accomplished", "in_progress", "next_steps", "artifacts", "notes", "blockers", "verification")
_LASTING_PARTS = ("open_questions", "decisions", "constraints", "failed_approaches")

# These would lead the binary back to the caller's store, repository or feature.
_CALLERS_VARIABLES = ("HANDOFF_DIR", "HANDOFF_FEATURE", "HANDOFF_ACTOR", "HANDOFF_SESSION", "GIT_DIR", "GIT_WORK_TREE")


class _Scratch:
    """A project with an empty ledger."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *arguments: str, stdin: str = "", project: AnyPath | None = None) -> Finished:
        """Runs the binary on the empty ledger, with the config of `project` if one is given."""
        environment = {name: value for name, value in os.environ.items() if name not in _CALLERS_VARIABLES}
        environment["HANDOFF_DIR"] = str(self.folder / ".handoff")
        return run(project or self.folder, *arguments, stdin=stdin, environment=environment)

    def record(self, handoff: Mapping[str, Any]) -> str:
        """Records a handoff with its own time, and gives its feature."""
        finished = self.run("import", "--json", "-", stdin=to_json(handoff)).checked()
        return str(json.loads(finished.stdout)["files"][0]["feature"])


@contextlib.contextmanager
def _scratch() -> Iterator[_Scratch]:
    with tempfile.TemporaryDirectory(prefix="handoff-") as name:
        folder = Path(name)

        # This makes the folder a project's top, even if the temporary folder lies inside another project.
        (folder / ".handoff").mkdir()
        yield _Scratch(folder)


def to_json(handoff: Mapping[str, Any]) -> str:
    """A handoff as input for the binary."""
    # A hash would make it the view of that event, and an empty name would be kept as a section.
    stated = {key: value for key, value in handoff.items() if key != "hash" and value != ""}
    return json.dumps(stated, ensure_ascii=False)


def to_markdown(handoff: Mapping[str, Any]) -> str:
    """The handoff's view."""
    with _scratch() as scratch:
        scratch.record(handoff)
        return (scratch.folder / HANDOFF_PATH).read_text(encoding="utf-8")


def to_brief(handoff: Mapping[str, Any]) -> str:
    """The brief of this handoff alone."""
    with _scratch() as scratch:
        feature = scratch.record(handoff)

        # It is uncut, as the ledger that could show the rest is about to go.
        return scratch.run("resume", "--full", "--no-check", *flag("feature", feature)).checked().stdout


def read_text(text: str, project: AnyPath | None = None) -> dict[str, Any]:
    """The handoff in a text. It raises ValueError if there is none."""
    with _scratch() as scratch:
        return _handoff_in(scratch.run("import", "--dry-run", "--json", "-", stdin=text, project=project))


def read_file(path: Path, project: AnyPath) -> dict[str, Any]:
    """The handoff in a file. It raises ValueError if there is none."""
    # The project's own ledger would only say that it knows the file already.
    with _scratch() as scratch:
        return _handoff_in(scratch.run("import", "--dry-run", "--json", "--", str(path.absolute()), project=project))


def _handoff_in(dry_run: Finished) -> dict[str, Any]:
    if not dry_run.stdout:
        raise dry_run.error()

    files = json.loads(dry_run.stdout)["files"]
    if len(files) != 1:
        raise ValueError("it is not one document")
    if files[0]["problems"]:
        raise ValueError(files[0]["problems"][0])

    handoff = files[0]["handoff"]
    if handoff is None or _is_only_loose_text(handoff):
        raise ValueError("it has no part of a handoff")

    # No event has the hash that a dry run gives.
    return {**handoff, "hash": ""}


def _is_only_loose_text(handoff: Mapping[str, Any]) -> bool:
    """Whether the binary, which takes any text for a note, found nothing in it but text under no heading."""
    has_parts = any(handoff[part] for part in (*OWN_PARTS, *_LASTING_PARTS))
    has_hints = any(handoff["search_hints"].values())
    if has_parts or has_hints or handoff["session_id"] != "unknown":
        return False

    headings = [section["heading"] for section in handoff["sections"]]
    return bool(headings) and not any(headings)
