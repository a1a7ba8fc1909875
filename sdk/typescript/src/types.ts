// What a `Ledger` takes and gives: the binary's JSON, under the binary's keys.
// A result may hold more keys than are declared here.

/** A recorded event, and the files that were rendered from it. */
export interface Receipt {
  hash: string;
  feature: string | null;
  views: string[];
}

/** Where the next agent should look. */
export interface Hints {
  file_paths?: string[];
  directories?: string[];
  grep_patterns?: string[];
  symbols?: string[];
}

/** A handoff to record. */
export interface NewHandoff {
  task?: string;
  status?: "in_progress" | "blocked" | "done";
  accomplished?: string[];
  in_progress?: string[];
  next_steps?: string[];
  search_hints?: Hints;
  open_questions?: string[];
  artifacts?: string[];
  notes?: string;
  decisions?: string[];
  constraints?: string[];
  failed_approaches?: string[];
  blockers?: string[];
  verification?: string[];
}

/** The handoff to carry on from. Unless `source` is `ledger`, a ticket or a session's trail stands in for one. */
export interface Handoff {
  source: "ledger" | "ticket" | "trail";
  feature: string;
  hash: string;
  timestamp: string;
  session_id: string;
  actor: string;
  task: string;
  status: string;
  accomplished: string[];
  in_progress: string[];
  next_steps: string[];
  search_hints: Hints;
  open_questions: string[];
  artifacts: string[];
  notes: string;
  decisions: string[];
  constraints: string[];
  failed_approaches: string[];
  blockers: string[];
  verification: string[];
  drift: Record<string, unknown> | null;
}

/** A feature in the backlog. */
export interface Ticket {
  id: string;
  title: string;
  status: string;
  priority: number;
  parent: string | null;
  waits_for: string[];
  reason: string | null;
}

/** The tickets that can start, the most urgent first, and those that wait. */
export interface Backlog {
  ready: Ticket[];
  blocked: Ticket[];
}

/** A ticket that was started, with the brief for its agent. */
export interface Claim extends Ticket {
  hash: string;
  brief: string;
}

/** A command that was run. `hash` is null if its failure could not be recorded. */
export interface Check {
  hash: string | null;
  exit_code: number;
  output: string;
}

/** Where a role stopped. */
export interface NewRoleContext {
  status?: "completed" | "clarification_needed" | "implementation_error" | "in_progress";
  completed_steps?: string[];
  findings?: string[];
  assumptions?: string[];
  questions?: string[];
}

/** What a role goes on from. On its first start `exists` is false. */
export interface RoleContext {
  feature: string;
  role: string;
  scope: string | null;
  exists: boolean;
  status: string | null;
  completed_steps: string[];
  findings: string[];
  assumptions: string[];
  questions: string[];
  path: string;
}

/** A stage of the workflow, and how it stands for the feature. */
export interface Stage {
  stage: string;
  owner: string;
  gate: boolean;
  state: string;
  reason: string | null;
  inputs: string[];
  outputs: string[];
}

/** How a stage ended. After a rejection, `next_stage` is the one that the work goes back to. */
export interface StageOutcome {
  hash: string;
  feature: string;
  stage: string;
  state: string;
  reason: string | null;
  next_stage: string | null;
  checks: Check[];
}

/** What a subagent may read and change. */
export interface ManifestFiles {
  must_read?: string[];
  reference_only?: string[];
  must_not_touch?: string[];
  may_read?: string[];
  may_write?: string[];
}

/** All that a subagent gets. */
export interface Manifest {
  task: string;
  success_criteria: string | string[];
  agent?: string;
  toolshed?: string;
  token_budget?: number;
  files?: ManifestFiles;
  context_scope?: string[];
  failing_file?: string;
  source_file?: string;
  skills?: string[];
  constraints?: string[];
  checks?: string[];
  output_format?: string;
  verification_agent?: string;
}

/** A recorded manifest, with the subagent's whole prompt. */
export interface Dispatch {
  id: string;
  hash: string;
  feature: string;
  agent: string;
  state: string;
  estimated_tokens: number;
  token_budget: number;
  manifest: Manifest;
  prompt: string;
}

/** What a subagent changed, set against what it declared and what it was allowed. */
export interface DispatchReturn {
  id: string;
  hash: string;
  verification: string;
  changed: string[];
  undeclared: string[];
  violations: string[];
  verification_manifest: Manifest;
}
