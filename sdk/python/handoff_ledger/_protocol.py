"""Ending a session with a handoff, and resuming from one, with no hook."""

import dataclasses
from datetime import datetime, timezone
from pathlib import Path

from . import _convert, _sources
from ._agent_options import Options, ending_instructions, with_prompt, with_write_command_allowed
from ._binary import AnyPath, flag, run
from ._convert import HANDOFF_PATH
from ._document import HandoffDocument


class HandoffProtocol:
    """Puts the protocol into an agent's options.

    It resumes from `handoff_path` if one is given, and otherwise from the handoff that the ledger chooses.
    """

    def __init__(self, handoff_path: AnyPath | None = None, reset_threshold: int = 80) -> None:
        self.handoff_path = Path(handoff_path or HANDOFF_PATH)
        self.reset_threshold = reset_threshold
        self._was_given_path = handoff_path is not None

    def should_reset(self, tool_call_count: int) -> bool:
        """Whether a session has gone on long enough to hand off to a fresh one."""
        return tool_call_count >= self.reset_threshold

    def ending_system_prompt_addendum(self, task: str = "") -> str:
        """Text that tells an agent how to hand off."""
        write_flags = [*flag("md-path", self.handoff_path), *flag("task", task)]
        return ending_instructions(write_flags, self.handoff_path)

    def ending_agent_options(
        self, options: Options | None = None, task: str = "", *, base_options: Options | None = None
    ) -> Options:
        """A copy of the options whose agent is told, and allowed, to hand off."""
        told = with_prompt(_either(options, base_options), self.ending_system_prompt_addendum(task))
        return with_write_command_allowed(told)

    def resuming_system_prompt_addendum(self, doc: HandoffDocument) -> str:
        """The brief of this document."""
        if doc.hash:
            current = _sources.in_ledger(Path.cwd(), doc.feature)
            if current is not None and current.document() == doc:
                return current.brief()

        return _convert.to_brief(dataclasses.asdict(doc))

    def resuming_agent_options(
        self, options: Options | None = None, *, base_options: Options | None = None
    ) -> tuple[Options, HandoffDocument | None]:
        """A copy of the options whose agent gets the brief, and the handoff behind it."""
        given = _either(options, base_options)
        folder = Path(getattr(given, "cwd", None) or ".")

        found = self._find(folder)
        document = found.document() if found else None
        if found is None or document is None:
            return given, None

        return with_prompt(given, found.brief()), document

    def load_handoff(self) -> HandoffDocument | None:
        """The handoff to carry on from."""
        found = self._find(Path.cwd())
        return found.document() if found else None

    def write_handoff(self, doc: HandoffDocument) -> None:
        """Records the document as a handoff made now, and renders it to `handoff_path`."""
        folder = Path.cwd()
        handoff = _convert.to_json(dataclasses.asdict(doc))

        finished = run(folder, "write", "--from=-", *flag("md-path", self.handoff_path), stdin=handoff)
        if finished.exit_code == 0:
            return

        error = finished.error()
        if "is outside the project" not in error.cause:
            raise error
        self._write_outside_project(folder, doc)

    @staticmethod
    def blank_handoff(session_id: str = "unknown", task: str = "") -> HandoffDocument:
        """A document to fill in, dated now."""
        now = datetime.now(timezone.utc)
        return HandoffDocument(session_id, now.isoformat(), task)

    def _find(self, folder: Path) -> _sources.Found | None:
        path = Path(self.handoff_path)
        if self._was_given_path or path != Path(HANDOFF_PATH):
            return _sources.in_markdown(folder, path)
        return _sources.in_ledger(folder)

    def _write_outside_project(self, folder: Path, doc: HandoffDocument) -> None:
        """The binary renders no view there, so the file is written here and then imported."""
        path = Path(self.handoff_path)
        markdown = doc.to_markdown()

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(markdown, encoding="utf-8")
        _sources.import_file(folder, path)


def _either(options: Options | None, base_options: Options | None) -> Options:
    """The options, under our name for them or that of agent-harness-skills."""
    if options is not None and base_options is None:
        return options
    if base_options is not None and options is None:
        return base_options
    raise TypeError("give either options or base_options")
