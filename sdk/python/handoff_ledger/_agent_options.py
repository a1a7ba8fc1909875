"""What an agent is told, and how that gets into its options."""

import copy
import dataclasses
import shlex
from pathlib import Path
from typing import Any, TypeVar

from ._binary import program

Options = TypeVar("Options")


def ending_instructions(write_flags: list[str], handoff_path: Path) -> str:
    """Tells an agent how to hand off."""
    command = shlex.join([program(), "write", *write_flags])
    return (
        "Before you stop, record a handoff for the next agent. Give paths and patterns, not file contents:\n"
        f"{command} --status in_progress --accomplished '…' --next-steps '…' --key-files 'PATH — why'\n"
        "The status is in_progress, blocked or done. There are also --in-progress, --grep, --symbols, "
        "--open-questions, --decisions, --failed-approaches and --notes.\n"
        f"If you cannot run commands, write it to {handoff_path} as Markdown, under the headings Task, Accomplished, "
        "In Progress, Next Steps, Open Questions and Notes, with search hints under Key Files, Grep Patterns and "
        "Key Symbols.\n"
    )


def with_prompt(options: Options, addition: str) -> Options:
    """A copy of the options, with more at the end of the system prompt."""
    prompt = getattr(options, "system_prompt", None)
    if not isinstance(prompt, dict):
        return _changed(options, system_prompt=_joined(prompt, addition))

    if prompt.get("type") == "preset":
        preset = {**prompt, "append": _joined(prompt.get("append"), addition)}
        return _changed(options, system_prompt=preset)

    if "path" in prompt:
        text = Path(prompt["path"]).read_text(encoding="utf-8")
    else:
        text = prompt["prompt"]
    return _changed(options, system_prompt=_joined(text, addition))


def with_write_command_allowed(options: Options) -> Options:
    """A copy of the options whose agent may run `handoff write`."""
    allowed = list(getattr(options, "allowed_tools", None) or [])

    rule = f"Bash({shlex.quote(program())} write *)"
    if rule not in allowed:
        allowed.append(rule)

    return _changed(options, allowed_tools=allowed)


def _joined(text: str | None, addition: str) -> str:
    return f"{text}\n\n{addition}" if text else addition


def _changed(options: Options, **changes: Any) -> Options:
    # A dataclass may be frozen.
    if dataclasses.is_dataclass(options) and not isinstance(options, type):
        return dataclasses.replace(options, **changes)

    changed = copy.copy(options)
    for name, value in changes.items():
        setattr(changed, name, value)
    return changed
