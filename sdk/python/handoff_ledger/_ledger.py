"""The client for an orchestrator."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from . import types
from ._binary import AnyPath, Finished, flag, flags, run, switch
from ._errors import error_for

Data = TypeVar("Data")

# The binary has one exit code for "there is none" and for a refusal, so only these words tell them apart.
_NO_HANDOFF = ("there is no handoff", "there is no feature", "has no handoff")
_NOTHING_READY = ("no feature is ready",)
_FAILURE_NOT_RECORDED = "warning: the failure was not recorded"


@dataclasses.dataclass(frozen=True)
class Reply(Generic[Data]):
    """An answer. `ok` is false if the answer is no; a fault is raised instead."""

    ok: bool
    data: Data
    warnings: list[str]
    notes: list[str]

    def __bool__(self) -> bool:
        # Otherwise `if ledger.check(…)` would take a failure for a pass.
        return self.ok


class Ledger:
    """The ledger of the project that holds `folder`. Each method runs the binary once."""

    def __init__(
        self,
        folder: AnyPath = ".",
        *,
        actor: str | None = None,
        session: str | None = None,
        feature: str | None = None,
    ) -> None:
        self.folder = Path(folder).absolute()
        self.actor = actor
        self.session = session
        self.feature = feature

    def write(
        self,
        handoff: types.NewHandoff,
        *,
        add: bool = False,
        update: bool = False,
        done: Sequence[str] = (),
        drop: Sequence[str] = (),
    ) -> Reply[types.Receipt]:
        """Records a handoff. The options are the flags of `handoff write`."""
        options = [*switch("add", add), *switch("update", update), *flags("done", done), *flags("drop", drop)]
        return _success(self._run("write", "--from=-", *options, document=handoff))

    def resume(self, *, check: bool = True) -> Reply[types.Handoff | None]:
        """The handoff to carry on from. It is not `ok` if there is none.

        With `check`, it is compared with the working tree, and `drift` has the result.
        """
        finished = self._run("resume", *switch("no-check", not check))
        if _says(finished, _NO_HANDOFF):
            return _reply(finished, None)
        return _success(finished)

    def brief(self) -> Reply[str | None]:
        """The same as text for the next agent."""
        finished = run(self.folder, *self._identity(), "resume")
        if _says(finished, _NO_HANDOFF):
            return _reply(finished, None)
        return _reply(finished.checked(), finished.stdout)

    def ready(self) -> Reply[types.Backlog]:
        """All tickets that can start, and those that wait. It is not `ok` if none can start."""
        reply = _success(self._run("ready", "--all"))
        return dataclasses.replace(reply, ok=bool(reply.data["ready"]))

    def claim(self) -> Reply[types.Claim | None]:
        """Starts the first ticket that is ready. It is not `ok` if there is none."""
        finished = self._run("ready", "--claim")
        if _says(finished, _NOTHING_READY):
            return _reply(finished, None)
        return _success(finished)

    def check(self, command: Sequence[str]) -> Reply[types.Check]:
        """Runs a program with its arguments, and records the result. It is not `ok` if the program fails."""
        if isinstance(command, str):
            raise error_for(2, "the command is one string", "give a list of the program and its arguments")

        finished = self._run("check", "--", *command)

        # The exit code is the program's own, so it cannot tell a failed check from a fault.
        if finished.stdout:
            event_hash = json.loads(finished.stdout)["hash"]
        elif _FAILURE_NOT_RECORDED in finished.stderr:
            event_hash = None
        else:
            raise finished.error()

        check = types.Check(hash=event_hash, exit_code=finished.exit_code, output=finished.stderr)
        return _reply(finished, check)

    def create_index(
        self, *, context_files: Sequence[str] = (), reference_files: Sequence[str] = ()
    ) -> Reply[types.Receipt]:
        """Gives the feature its context index."""
        files = [*flags("context-files", context_files), *flags("reference-files", reference_files)]
        return _success(self._run("index", "create", *files, "--", self._index_name()))

    def add_output(self, agent: str, path: str, metadata: Mapping[str, Any] | None = None) -> Reply[types.Receipt]:
        """Records in the index a file that an agent produced."""
        metadata_json = _to_json(metadata or {})
        return _success(self._run("index", "add-output", "--", self._index_name(), agent, path, metadata_json))

    def context_for(self, agent: str) -> Reply[types.AgentContext]:
        """The part of the index that an agent needs."""
        return _success(self._run("index", "get-context", "--", self._index_name(), agent))

    def write_role(self, role: str, context: types.NewRoleContext, *, scope: str | None = None) -> Reply[types.Receipt]:
        """Saves where a role stopped."""
        return _success(self._run("role", "write", "--from=-", *flag("scope", scope), "--", role, document=context))

    def role(self, role: str, *, scope: str | None = None) -> Reply[types.RoleContext]:
        """Where a role stopped. It is not `ok` on the role's first start."""
        reply = _success(self._run("role", "show", *flag("scope", scope), "--", role))
        return dataclasses.replace(reply, ok=reply.data["exists"])

    def stages(self) -> Reply[list[types.Stage]]:
        """The workflow's stages, and how they stand for the feature."""
        return _success(self._run("stage", "list"))

    def start_stage(self, stage: str) -> Reply[types.Receipt]:
        """Starts a stage."""
        return _success(self._run("stage", "start", "--", stage))

    def stage_prompt(self, stage: str) -> Reply[str]:
        """All that a stage's agent is told."""
        reply = _success(self._run("stage", "prompt", "--", stage))
        return dataclasses.replace(reply, data=reply.data["prompt"])

    def finish_stage(self, stage: str, *, commit: bool = True, push: bool = True) -> Reply[types.StageOutcome]:
        """Finishes a stage, and runs its checks. It is not `ok` on a rejection.

        `commit` and `push` say what may happen if this closes the feature.
        """
        closing = [*switch("no-commit", not commit), *switch("no-push", not push)]
        return _verdict(self._run("stage", "finish", *closing, "--", stage))

    def dispatch(self, manifest: types.Manifest) -> Reply[types.Dispatch]:
        """Records a manifest for a subagent."""
        return _success(self._run("dispatch", "new", "--from=-", document=manifest))

    def claim_dispatch(self, dispatch_id: str) -> Reply[types.Receipt]:
        """Binds a dispatch to this actor and worktree."""
        return _success(self._run("dispatch", "claim", "--", dispatch_id))

    def return_dispatch(
        self, dispatch_id: str, *, files: Sequence[str] = (), verification: str = ""
    ) -> Reply[types.DispatchReturn]:
        """Hands the work back. It is not `ok` if something changed that must not."""
        # The system limits the size of one argument, and the binary joins the lines again.
        account = flags("verification", verification.split("\n"))
        return _verdict(self._run("dispatch", "return", *flags("files", files), *account, "--", dispatch_id))

    def verify_dispatch(self, dispatch_id: str, verdict: str, *, notes: str = "") -> Reply[types.Receipt]:
        """Records the verification agent's word."""
        word = [*flag("verdict", verdict), *flag("notes", notes)]
        return _success(self._run("dispatch", "verify", *word, "--", dispatch_id))

    def cancel_dispatch(self, dispatch_id: str, *, reason: str = "") -> Reply[types.Receipt]:
        """Ends a dispatch."""
        return _success(self._run("dispatch", "cancel", *flag("reason", reason), "--", dispatch_id))

    def _identity(self) -> list[str]:
        return [*flag("actor", self.actor), *flag("session-id", self.session), *flag("feature", self.feature)]

    def _index_name(self) -> str:
        if not self.feature:
            raise error_for(2, "a context index belongs to a feature", "make the Ledger with a feature")
        return self.feature

    def _run(self, *arguments: str, document: Mapping[str, object] | None = None) -> Finished:
        # A document goes through stdin, where neither its size nor its characters matter.
        stdin = "" if document is None else _to_json(document)
        return run(self.folder, "--json", *self._identity(), *arguments, stdin=stdin)


def _to_json(document: Mapping[str, object]) -> str:
    # Escapes would count against the binary's limits on size.
    return json.dumps(dict(document), ensure_ascii=False)


def _says(finished: Finished, phrases: Sequence[str]) -> bool:
    """Whether the binary refused in one of these ways."""
    if finished.exit_code != 1:
        return False

    cause = finished.error().cause
    return any(phrase in cause for phrase in phrases)


def _reply(finished: Finished, data: Data) -> Reply[Data]:
    return Reply(finished.exit_code == 0, data, finished.messages("warning"), finished.messages("note"))


def _success(finished: Finished) -> Reply[Any]:
    return _reply(finished, json.loads(finished.checked().stdout))


def _verdict(finished: Finished) -> Reply[Any]:
    """For a command that prints its result and then exits 1 if that is a no. A refusal prints none."""
    if finished.exit_code == 1 and finished.stdout:
        return _reply(finished, json.loads(finished.stdout))
    return _success(finished)
