"""Finds the handoff to resume: in the ledger, in a Markdown file or in a JSONL file."""

import dataclasses
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _convert
from ._binary import run
from ._document import HandoffDocument, document_of
from ._ledger import Ledger


@dataclasses.dataclass(frozen=True)
class Found:
    """A handoff in the binary's JSON, and the ledger that would resume it, if one would."""

    handoff: Mapping[str, Any]
    ledger: Ledger | None = None
    # This is false for a line of a JSONL file that says nothing of hints, not even that there are none.
    states_hints: bool = True

    def document(self) -> HandoffDocument | None:
        """The handoff, unless a ticket or a session's trail only stands in for one."""
        if self.handoff.get("source") in ("ticket", "trail"):
            return None
        return document_of(self.handoff)

    def brief(self) -> str:
        """The ledger's brief if possible, since only that has the project's rules and what has changed since."""
        if self.ledger is None:
            return _convert.to_brief(self.handoff)
        return self.ledger.brief().data or ""


def in_ledger(folder: Path, feature: str | None = None) -> Found | None:
    """What `handoff resume` chooses."""
    ledger = Ledger(folder, feature=feature)
    handoff = ledger.resume(check=False).data
    return None if handoff is None else Found(handoff, ledger)


def in_markdown(folder: Path, path: Path) -> Found | None:
    """The handoff in this file."""
    handoff = read_markdown(folder, path)
    return None if handoff is None else _recorded(folder, path, handoff)


def in_jsonl(folder: Path, path: Path, feature: str | None = None) -> Found | None:
    """The last handoff in this file, passing over those of other features."""
    if not (folder / path).is_file():
        return None

    try:
        line = _last_line(folder / path, feature)
        if line is None:
            return None
        handoff = _convert.read_text(line, folder)
    except ValueError as error:
        _warn_of_unreadable(path, error)
        return None

    found = _recorded(folder, path, handoff)
    states_hints = "search_hints" in json.loads(line) or any(handoff["search_hints"].values())
    return dataclasses.replace(found, states_hints=states_hints)


def read_markdown(folder: Path, path: Path) -> dict[str, Any] | None:
    """The handoff in this file, which is not recorded."""
    if not (folder / path).is_file():
        return None

    try:
        return _convert.read_file(folder / path, folder)
    except ValueError as error:
        _warn_of_unreadable(path, error)
        return None


def import_file(folder: Path, path: Path) -> None:
    """Records what is new in a file."""
    finished = run(folder, "import", "--json", "--", str(path))

    # With a result, a failure only means that some earlier line of the file could not be read.
    if not finished.stdout:
        raise finished.error()


def _last_line(path: Path, feature: str | None) -> str | None:
    # Bytes are split only at real line ends, while a text is also split at separators that JSON allows in a string.
    for line in reversed(path.read_bytes().splitlines()):
        if not line.strip():
            continue

        match json.loads(line):
            case {"feature": str(other)} if feature and other != feature:
                continue
            case dict():
                return line.decode("utf-8-sig")
            case _:
                raise ValueError("a line is no JSON object")

    return None


def _recorded(folder: Path, path: Path, handoff: Mapping[str, Any]) -> Found:
    """Records the file, so that the next agent can add to it. The ledger speaks for it unless it has moved on."""
    import_file(folder, path)

    current = in_ledger(folder, handoff["feature"])
    if current is None:
        return Found(handoff)

    compared = ("task", "status", "search_hints", *_convert.OWN_PARTS)
    is_same = all(current.handoff[key] == handoff[key] for key in compared)
    return current if is_same else Found(handoff)


def _warn_of_unreadable(path: Path, error: ValueError) -> None:
    warnings.warn(f"no handoff is read from {path}: {error}", stacklevel=2)
