"""Ending a session with a handoff, and resuming from one."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import shlex
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._binary import HandoffError, program, run

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions, HookContext, HookInput, HookJSONOutput, HookMatcher
    from claude_agent_sdk.types import HookEvent

HANDOFF_PATH = ".claude/plan-progress.md"
JSONL_PATH = ".plan_progress.jsonl"

AnyPath = str | PathLike[str]


@dataclasses.dataclass
class SearchHints:
    """Where the next agent should look."""

    file_paths: list[str] = dataclasses.field(default_factory=list)
    directories: list[str] = dataclasses.field(default_factory=list)
    grep_patterns: list[str] = dataclasses.field(default_factory=list)
    symbols: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class HandoffDocument:
    """A handoff, with the keys of `handoff resume --json`."""

    session_id: str
    timestamp: str
    task: str
    status: str
    accomplished: list[str]
    in_progress: list[str]
    next_steps: list[str]
    search_hints: SearchHints
    open_questions: list[str]
    artifacts: list[str]
    notes: str
    feature: str
    hash: str
    decisions: list[str]
    constraints: list[str]
    failed_approaches: list[str]
    blockers: list[str]
    verification: list[str]


def _known(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in dataclasses.fields(kind)}


def _resume(source: AnyPath | None, *flags: str, cwd: str | None = None) -> str:
    """What `resume` prints, or nothing if there is no handoff. It takes in the usual files by itself."""
    if (
        source is not None
        and Path(source) not in (Path(HANDOFF_PATH), Path(JSONL_PATH))
        and Path(cwd or "", source).exists()
    ):
        run("import", "--", str(source), cwd=cwd)
    try:
        return run("resume", *flags, cwd=cwd)
    except HandoffError as error:
        if "no handoff" in str(error) and error.exit_code == 1:
            return ""
        raise


def _document(source: AnyPath | None, cwd: str | None = None) -> HandoffDocument | None:
    text = _resume(source, "--json", "--no-check", cwd=cwd)
    if not text or json.loads(text)["source"] == "trail":
        return None
    values = _known(HandoffDocument, json.loads(text))
    return HandoffDocument(**{**values, "search_hints": SearchHints(**_known(SearchHints, values["search_hints"]))})


def _instructions(flags: list[str]) -> str:
    return (
        "Before you stop, record a handoff for the next agent. Give paths and patterns, not file contents:\n"
        f"{shlex.join([program(), 'write', *flags])} --status in_progress --accomplished '…' --next-steps '…' --key-files 'PATH — why'\n"
        "The status is in_progress, blocked or done. There are also --in-progress, --grep, --symbols, --open-questions, "
        "--decisions, --failed-approaches and --notes.\n"
    )


def _with_prompt(options: ClaudeAgentOptions, addition: str) -> ClaudeAgentOptions:
    prompt: Any = options.system_prompt
    if isinstance(prompt, dict) and prompt.get("type") == "preset":
        prompt = {**prompt, "append": f"{prompt.get('append', '')}\n\n{addition}".lstrip()}
    elif isinstance(prompt, dict):
        text = Path(prompt["path"]).read_text(encoding="utf-8") if "path" in prompt else prompt["prompt"]
        prompt = f"{text}\n\n{addition}"
    else:
        prompt = f"{prompt or ''}\n\n{addition}".lstrip()
    return dataclasses.replace(options, system_prompt=prompt)


class HandoffTracker:
    """Tells an agent how to hand off, and records a handoff that it writes as a file."""

    def __init__(
        self,
        task: str = "",
        plan_id: str | None = None,
        agent_id: str | None = None,
        handoff_path: AnyPath = HANDOFF_PATH,
        jsonl_path: AnyPath = JSONL_PATH,
        write_progress_log: bool = True,
    ) -> None:
        self.task, self.plan_id, self.agent_id = task, plan_id, agent_id
        self.handoff_path, self.jsonl_path = Path(handoff_path), Path(jsonl_path)
        self.write_progress_log = write_progress_log

    def _flags(self) -> list[str]:
        values = {
            "task": self.task,
            "plan-id": self.plan_id,
            "agent-id": self.agent_id,
            "md-path": self.handoff_path,
            "jsonl-path": self.jsonl_path,
        }
        return [f"--{flag}={value}" for flag, value in values.items() if value] + [
            "--also-progress-log"
        ] * self.write_progress_log

    def system_prompt_addendum(self) -> str:
        """Text to add to the agent's system prompt."""
        return _instructions(self._flags()) + (
            f"If you cannot run commands, write it to {self.handoff_path} as Markdown, under the headings "
            "Accomplished, In Progress, Next Steps, Key Files, Open Questions and Notes.\n"
        )

    def hooks(self) -> dict[HookEvent, list[HookMatcher]]:
        """A Stop hook for `ClaudeAgentOptions`. It records the handoff's file if that holds anything new."""
        from claude_agent_sdk import HookMatcher

        async def record(payload: HookInput, _tool_use_id: str | None, _context: HookContext) -> HookJSONOutput:
            cwd, session = payload.get("cwd"), payload.get("session_id")
            if Path(cwd or "", self.handoff_path).exists():
                flags = [
                    f"--from={self.handoff_path}",
                    "--if-new",
                    *self._flags(),
                    *([f"--session-id={session}"] if session else []),
                ]
                await asyncio.to_thread(run, "write", *flags, cwd=cwd or None)
            return {}

        return {"Stop": [HookMatcher(hooks=[record])]}

    @classmethod
    def get_resume_prompt(cls, jsonl_path: AnyPath | None = None) -> str:
        """The brief for the next agent, or an empty string."""
        return _resume(jsonl_path)

    @classmethod
    def get_search_hints(cls, jsonl_path: AnyPath | None = None) -> SearchHints | None:
        """The latest handoff's hints."""
        document = _document(jsonl_path)
        return document.search_hints if document else None


class HandoffProtocol:
    """Puts the protocol into an agent's options, with no hook."""

    def __init__(self, handoff_path: AnyPath = HANDOFF_PATH, reset_threshold: int = 80) -> None:
        self.handoff_path, self.reset_threshold = Path(handoff_path), reset_threshold

    def ending_agent_options(self, options: ClaudeAgentOptions, task: str = "") -> ClaudeAgentOptions:
        """A copy of the options whose agent is told, and allowed, to hand off."""
        flags = [f"--md-path={self.handoff_path}", *([f"--task={task}"] if task else [])]
        allowed = [*options.allowed_tools, f"Bash({shlex.quote(program())} write *)"]
        return dataclasses.replace(_with_prompt(options, _instructions(flags)), allowed_tools=allowed)

    def resuming_agent_options(self, options: ClaudeAgentOptions) -> tuple[ClaudeAgentOptions, HandoffDocument | None]:
        """A copy of the options whose agent gets the brief, and the handoff behind it."""
        cwd = str(options.cwd) if options.cwd else None
        document = _document(self.handoff_path, cwd)
        return (_with_prompt(options, _resume(None, cwd=cwd)) if document else options), document

    def load_handoff(self) -> HandoffDocument | None:
        """The handoff to carry on from."""
        return _document(self.handoff_path)

    def should_reset(self, tool_call_count: int) -> bool:
        """Whether a session has gone on long enough to hand off to a fresh one."""
        return tool_call_count >= self.reset_threshold
