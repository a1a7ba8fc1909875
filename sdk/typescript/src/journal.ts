import { type Result, run } from "./result";

export type SessionStatus = "in_progress" | "completed" | "blocked";

export interface SessionUpdates {
  status?: SessionStatus;
  contextFiles?: string[];
  referenceFiles?: string[];
  exitCriteria?: string[];
  architecture?: { boundedContext?: string; module?: string; verticalSlice?: string };
  stories?: string[];
  priorities?: { riceScore?: number; wsjfScore?: number; releaseSlice?: string };
  contracts?: { type: string; name: string; path?: string; status: string }[];
  adrs?: { id: string; title?: string; path?: string }[];
}

export interface Decision {
  decision: string;
  rationale?: string;
}

export interface Session extends SessionUpdates {
  sessionId: string;
  feature: string;
  created: string;
  status: SessionStatus;
  request: string;
  progress: { currentStage: string; completedStages: string[]; outputs: Record<string, string[]> };
  decisions: (Decision & { timestamp: string })[];
  files: string[];
}

export interface SessionSummary {
  sessionId: string;
  feature: string;
  status: SessionStatus;
  currentStage: string;
  completedStages: number;
  totalDecisions: number;
  filesCreated: number;
  exitCriteriaMet: number;
  exitCriteriaTotal: number;
}

export function createSession(
  feature: string,
  request: string,
  options: SessionUpdates = {},
): Result<{ sessionId: string }> {
  return run(["journal", "create"], [feature, request, options], ({ sessionId }: { sessionId: string }) => ({
    sessionId,
  }));
}

export function loadSession(id: string): Result<{ session: Session }> {
  return run(["journal", "load"], [id], (session: Session) => ({ session }));
}

export function updateSession(id: string, updates: SessionUpdates): Result {
  return run(["journal", "update"], [id, updates]);
}

export function markStageComplete(id: string, stage: string, outputs: string[] = []): Result {
  return run(["journal", "stage-complete"], [id, stage, ...outputs]);
}

export function addDecision(id: string, { decision, rationale }: Decision): Result {
  return run(["journal", "decide"], [id, decision, ...(rationale ? [rationale] : [])]);
}

export function addFile(id: string, path: string): Result {
  return run(["journal", "add-file"], [id, path]);
}

export function getSessionSummary(id: string): Result<{ summary: SessionSummary }> {
  return run(["journal", "summary"], [id], (summary: SessionSummary) => ({ summary }));
}
