"""A handoff as a value."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _convert


@dataclass
class SearchHints:
    """Where the next agent should look."""

    file_paths: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    grep_patterns: list[str] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)


@dataclass
class HandoffDocument:
    """A handoff, with the keys of `handoff resume --json`. `hash` is empty unless it came from the ledger."""

    session_id: str
    timestamp: str
    task: str
    status: str = "in_progress"
    accomplished: list[str] = field(default_factory=list)
    in_progress: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    search_hints: SearchHints = field(default_factory=SearchHints)
    open_questions: list[str] = field(default_factory=list)
    artifacts: list[str] = field(default_factory=list)
    notes: str = ""
    feature: str = ""
    hash: str = ""
    decisions: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    failed_approaches: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    verification: list[str] = field(default_factory=list)

    def to_markdown(self) -> str:
        """The handoff in the layout of `plan-progress.md`. Nothing is recorded."""
        return _convert.to_markdown(dataclasses.asdict(self))

    @classmethod
    def from_markdown(cls, text: str) -> HandoffDocument:
        """Reads a text as `handoff import` would, or raises ValueError if it is no handoff. Nothing is recorded."""
        return document_of(_convert.read_text(text), cls)


def document_of(handoff: Mapping[str, Any], kind: type[HandoffDocument] = HandoffDocument) -> HandoffDocument:
    """The document for a handoff in the binary's JSON, which has more keys."""
    values = _fields_of(HandoffDocument, handoff)
    values["search_hints"] = SearchHints(**_fields_of(SearchHints, handoff["search_hints"]))
    return kind(**values)


def _fields_of(kind: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {known.name: values[known.name] for known in dataclasses.fields(kind)}
