"""What a `Ledger` takes and gives: the binary's JSON, under the binary's keys.

A result may hold more keys than are declared here.
"""

from typing import Any, Literal, TypedDict


class Receipt(TypedDict):
    """A recorded event, and the files that were rendered from it."""

    hash: str
    feature: str | None
    views: list[str]


class Hints(TypedDict, total=False):
    """Where the next agent should look."""

    file_paths: list[str]
    directories: list[str]
    grep_patterns: list[str]
    symbols: list[str]


class NewHandoff(TypedDict, total=False):
    """A handoff to record."""

    task: str
    status: Literal["in_progress", "blocked", "done"]
    accomplished: list[str]
    in_progress: list[str]
    next_steps: list[str]
    search_hints: Hints
    open_questions: list[str]
    artifacts: list[str]
    notes: str
    decisions: list[str]
    constraints: list[str]
    failed_approaches: list[str]
    blockers: list[str]
    verification: list[str]


class Handoff(TypedDict):
    """The handoff to carry on from. Unless `source` is `ledger`, a ticket or a session's trail stands in for one."""

    source: Literal["ledger", "ticket", "trail"]
    feature: str
    hash: str
    timestamp: str
    session_id: str
    actor: str
    task: str
    status: str
    accomplished: list[str]
    in_progress: list[str]
    next_steps: list[str]
    search_hints: Hints
    open_questions: list[str]
    artifacts: list[str]
    notes: str
    decisions: list[str]
    constraints: list[str]
    failed_approaches: list[str]
    blockers: list[str]
    verification: list[str]
    drift: dict[str, Any] | None


class Ticket(TypedDict):
    """A feature in the backlog."""

    id: str
    title: str
    status: str
    priority: int
    parent: str | None
    waits_for: list[str]
    reason: str | None


class Backlog(TypedDict):
    """The tickets that can start, the most urgent first, and those that wait."""

    ready: list[Ticket]
    blocked: list[Ticket]


class Claim(Ticket):
    """A ticket that was started, with the brief for its agent."""

    hash: str
    brief: str


class Check(TypedDict):
    """A command that was run. `hash` is None if its failure could not be recorded."""

    hash: str | None
    exit_code: int
    output: str


class AgentContext(TypedDict):
    """One agent's part of a context index."""

    feature: str
    agentType: str
    contextFiles: list[str]
    referenceFiles: list[str]
    agentOutputs: list[str]
    metadata: dict[str, Any]


class NewRoleContext(TypedDict, total=False):
    """Where a role stopped."""

    status: Literal["completed", "clarification_needed", "implementation_error", "in_progress"]
    completed_steps: list[str]
    findings: list[str]
    assumptions: list[str]
    questions: list[str]


class RoleContext(TypedDict):
    """What a role goes on from. On its first start `exists` is false."""

    feature: str
    role: str
    scope: str | None
    exists: bool
    status: str | None
    completed_steps: list[str]
    findings: list[str]
    assumptions: list[str]
    questions: list[str]
    path: str


class Stage(TypedDict):
    """A stage of the workflow, and how it stands for the feature."""

    stage: str
    owner: str
    gate: bool
    state: str
    reason: str | None
    inputs: list[str]
    outputs: list[str]


class StageOutcome(TypedDict):
    """How a stage ended. After a rejection, `next_stage` is the one that the work goes back to."""

    hash: str
    feature: str
    stage: str
    state: str
    reason: str | None
    next_stage: str | None
    checks: list[Check]


class ManifestFiles(TypedDict, total=False):
    """What a subagent may read and change."""

    must_read: list[str]
    reference_only: list[str]
    must_not_touch: list[str]
    may_read: list[str]
    may_write: list[str]


class _RequiredOfManifest(TypedDict):
    task: str
    success_criteria: str | list[str]


class Manifest(_RequiredOfManifest, total=False):
    """All that a subagent gets."""

    agent: str
    toolshed: str
    token_budget: int
    files: ManifestFiles
    context_scope: list[str]
    failing_file: str
    source_file: str
    skills: list[str]
    constraints: list[str]
    checks: list[str]
    output_format: str
    verification_agent: str


class Dispatch(TypedDict):
    """A recorded manifest, with the subagent's whole prompt."""

    id: str
    hash: str
    feature: str
    agent: str
    state: str
    estimated_tokens: int
    token_budget: int
    manifest: Manifest
    prompt: str


class DispatchReturn(TypedDict):
    """What a subagent changed, set against what it declared and what it was allowed."""

    id: str
    hash: str
    verification: str
    changed: list[str]
    undeclared: list[str]
    violations: list[str]
    verification_manifest: Manifest
