// The functions for the context index and the journal.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sdk } from "./installed.mjs";

test("each agent gets its part of the index", () => {
  assert.deepEqual(sdk.createContextIndex("auth", { contextFiles: ["user-stories.md", "api.md"] }), { success: true });
  sdk.addAgentOutput("auth", "ArchitectureAnalyzer", "--out.json", { module: "auth" });
  sdk.addContextFiles("auth", ["api.md", "story.md"]);
  sdk.addReferenceFiles("auth", ["old.ts"]);
  assert.deepEqual(sdk.getContextForAgent("auth", "StoryMapper").context, {
    feature: "auth",
    agentType: "StoryMapper",
    contextFiles: ["user-stories.md", "story.md"],
    referenceFiles: [],
    agentOutputs: ["--out.json"],
    metadata: { module: "auth" },
  });
  assert.deepEqual(sdk.getFullContext("auth").index.referenceFiles, ["old.ts"]);
});

test("a failure is a result", () => {
  const { success, error } = sdk.loadContextIndex("nothing");
  assert.equal(success, false);
  assert.match(error, /no context index/);
});

test("a text that cannot be passed is a result too", () => {
  const { success, error } = sdk.loadContextIndex("a\0b");
  assert.equal(success, false);
  assert.match(error, /cannot pass/);
});

test("a session keeps all that it is told", () => {
  const { sessionId } = sdk.createSession("billing", "Export invoices", { exitCriteria: ["Tests pass"] });
  sdk.addDecision(sessionId, { decision: "Use CSV", rationale: "Asked for" });
  sdk.markStageComplete(sessionId, "Design", ["design.md"]);
  sdk.addFile(sessionId, "export.ts");
  sdk.updateSession(sessionId, { status: "completed", priorities: { riceScore: 4.5 } });
  const { summary } = sdk.getSessionSummary(sessionId);
  assert.deepEqual(
    [summary.completedStages, summary.totalDecisions, summary.filesCreated, summary.exitCriteriaMet],
    [1, 1, 1, 1],
  );
  assert.equal(sdk.loadSession(sessionId).session.priorities.riceScore, 4.5);
});
