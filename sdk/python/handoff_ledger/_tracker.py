"""Ending a session with a handoff that a hook records, and resuming from it."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, TypeVar

from . import _sources
from ._agent_options import ending_instructions
from ._binary import AnyPath, flag, run, switch
from ._convert import HANDOFF_PATH
from ._document import SearchHints
from ._written_file import WrittenFile

if TYPE_CHECKING:
    from claude_agent_sdk import HookContext, HookInput, HookJSONOutput, HookMatcher
    from claude_agent_sdk.types import HookEvent

JSONL_PATH = ".plan_progress.jsonl"

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class _AlsoOnClass(Generic[Parameters, Returned]):
    """A method that can also be called on the class, and then acts as on a tracker with no settings."""

    def __init__(self, method: Callable[Concatenate[HandoffTracker, Parameters], Returned]) -> None:
        self._method = method

    def __get__(self, tracker: HandoffTracker | None, _owner: type | None = None) -> Callable[Parameters, Returned]:
        @functools.wraps(self._method)
        def bound(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            return self._method(tracker or HandoffTracker(), *arguments, **keywords)

        return bound


class HandoffTracker:
    """Tells an agent how to hand off, and records a handoff that it writes as a file."""

    def __init__(
        self,
        task: str = "",
        plan_id: str | None = "",
        agent_id: str | None = "unknown",
        handoff_path: AnyPath | None = None,
        jsonl_path: AnyPath | None = None,
        write_progress_log: bool = True,
    ) -> None:
        self.task = task
        self.plan_id = plan_id
        self.agent_id = agent_id
        self.handoff_path = Path(handoff_path or HANDOFF_PATH)
        self.jsonl_path = Path(jsonl_path or JSONL_PATH)
        self.write_progress_log = write_progress_log

        self._was_given_handoff_path = handoff_path is not None
        self._was_given_jsonl_path = jsonl_path is not None
        self._folder = Path.cwd()

    def system_prompt_addendum(self) -> str:
        """Text to add to the agent's system prompt."""
        return ending_instructions(self._write_flags(), self.handoff_path)

    def hooks(self) -> dict[HookEvent, list[HookMatcher]]:
        """A Stop hook for `ClaudeAgentOptions`, or none without claude-agent-sdk.

        It records the handoff's file if that holds anything new.
        """
        try:
            from claude_agent_sdk import HookMatcher
        except ImportError:
            return {}

        written = WrittenFile(Path(self.handoff_path), self._folder)

        async def on_stop(payload: HookInput, _tool_use_id: str | None, _context: HookContext) -> HookJSONOutput:
            folder = written.folder(Path(payload.get("cwd") or self._folder))
            await asyncio.to_thread(self._record_file, folder, payload.get("session_id"))
            return {}

        return {"Stop": [HookMatcher(hooks=[on_stop])]}

    @_AlsoOnClass
    def get_resume_prompt(self, jsonl_path: AnyPath | None = None) -> str:
        """The brief for the next agent, or an empty string."""
        found = self._find(jsonl_path)
        return found.brief() if found else ""

    @_AlsoOnClass
    def get_search_hints(self, jsonl_path: AnyPath | None = None) -> SearchHints | None:
        """The hints of that handoff, or None if there is none, or its line has no such key."""
        found = self._find(jsonl_path)
        if found is None or not found.states_hints:
            return None

        document = found.document()
        return document.search_hints if document else None

    def _find(self, jsonl_path: AnyPath | None) -> _sources.Found | None:
        if jsonl_path is not None:
            return _sources.in_jsonl(self._folder, Path(jsonl_path).absolute(), self.plan_id)
        if self._was_given_jsonl_path:
            return _sources.in_jsonl(self._folder, self.jsonl_path, self.plan_id)

        # Several plans may share one Markdown file, which shows only the last of them.
        if self._was_given_handoff_path and not self.plan_id:
            return _sources.in_markdown(self._folder, self.handoff_path)
        return _sources.in_ledger(self._folder, self.plan_id)

    def _write_flags(self) -> list[str]:
        # The default is no name, and must not override HANDOFF_ACTOR.
        actor = None if self.agent_id == "unknown" else self.agent_id

        return [
            *flag("task", self.task),
            *flag("plan-id", self.plan_id),
            *flag("agent-id", actor),
            *flag("md-path", self.handoff_path),
            *flag("jsonl-path", self.jsonl_path),
            *switch("also-progress-log", self.write_progress_log),
        ]

    def _record_file(self, folder: Path, session: str | None) -> None:
        if _sources.read_markdown(folder, self.handoff_path) is None:
            return

        source = [*flag("from", self.handoff_path), "--if-new"]
        run(folder, "write", *source, *self._write_flags(), *flag("session-id", session)).checked()
