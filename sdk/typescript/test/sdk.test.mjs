// Tests the packed tarball, installed in an empty project. HANDOFF_BIN names the binary.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

const project = mkdtempSync(join(tmpdir(), "handoff-sdk-"));
const tarball = execFileSync("npm", ["pack", "--silent", "--pack-destination", project], { encoding: "utf8" }).trim();
process.chdir(project);
after(() => rmSync(project, { recursive: true }));
writeFileSync("package.json", "{}");
writeFileSync("user.mjs", 'export * from "handoff-ledger";');
execFileSync("npm", ["install", "--silent", "--offline", `./${tarball}`]);
const sdk = await import(pathToFileURL(join(project, "user.mjs")));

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
