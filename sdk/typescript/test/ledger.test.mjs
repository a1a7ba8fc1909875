// The `Ledger` client. sdk/python/tests/test_ledger.py makes the same demands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { scratch, sdk } from "./installed.mjs";

const { DamagedError, IoError, Ledger, RefusedError, UsageError } = sdk;

const AWKWARD = ["--force", "-", "two\n\n  lines", "[x] ticked", "None", `it's "$HOME" ✓`];
// This is more than the system allows in one argument.
const LONG = Array.from({ length: 15_000 }, (_, number) => `line ${number} é`).join("\n");

const WORKFLOW = `
- name: build
  owner: coder
  output: [work/build.md]
- name: review_gate
  owner: reviewer
  output: [work/review.json]
`;

beforeEach(() => process.chdir(mkdtempSync(join(scratch, "project-"))));

/** Runs the binary, for what the SDK does not offer. */
function handoff(...words) {
  return execFileSync(process.env.HANDOFF_BIN || "handoff", words, { encoding: "utf8" });
}

function makeRepository() {
  writeFileSync("schema.sql", "one\n");

  const identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"];
  execFileSync("git", ["init", "--quiet"]);
  execFileSync("git", ["add", "."]);
  execFileSync("git", [...identity, "commit", "--quiet", "--message=Start"]);
}

function ledgerOf(feature) {
  return new Ledger(".", { feature });
}

test("no handoff is an answer", () => {
  ledgerOf("indexed").createIndex();

  for (const ledger of [new Ledger(), ledgerOf("unknown"), ledgerOf("indexed")]) {
    assert.deepEqual(ledger.resume(), { ok: false, data: null, warnings: [], notes: [] });
    assert.equal(ledger.brief().data, null);
  }
});

test("a handoff arrives intact under the client's names", () => {
  mkdirSync("inner");
  const ledger = new Ledger("inner", { actor: "-coder", session: "-s1", feature: "export" });

  const written = ledger.write({ task: "--task", next_steps: AWKWARD, notes: LONG });
  const resumed = ledger.resume().data;

  assert.equal(resumed.hash, written.data.hash);
  assert.deepEqual(resumed.next_steps, AWKWARD);
  assert.equal(resumed.notes, LONG);
  assert.deepEqual([resumed.actor, resumed.session_id, resumed.feature], ["-coder", "-s1", "export"]);
  assert.match(ledger.brief().data, /^# Handoff: --task/);
  assert.ok(existsSync("inner/.handoff"));
});

test("a handoff is continued", () => {
  const ledger = ledgerOf("export");
  ledger.write({ task: "Export", next_steps: ["--quote", "Test", "Ship"] });

  const continued = ledger.write({}, { done: ["--quote"], drop: ["Ship"] });
  ledger.write({ next_steps: ["Document"] }, { add: true });
  ledger.write({ status: "blocked" }, { update: true });

  assert.ok(continued.notes.includes("moved to Accomplished:\n  --quote"));
  assert.deepEqual(ledger.resume().data.next_steps, ["Test", "Document"]);
});

test("tickets are claimed until none is ready", () => {
  handoff("feature", "new", "export", "--title=Export");
  handoff("feature", "new", "fees", "--title=Fees", "--after=export");
  const ledger = new Ledger();

  assert.equal(ledger.ready().ok, true);
  assert.equal(ledger.claim().data.id, "export");

  assert.equal(ledger.ready().ok, false);
  assert.deepEqual(ledger.ready().data.blocked[0].waits_for, ["export"]);
  assert.equal(ledger.claim().data, null);
});

test("a check's exit code is never a fault", () => {
  for (const exitCode of [0, 1, 3]) {
    const script = `console.log("error: " + process.argv[1]); process.exitCode = ${exitCode}`;

    const check = new Ledger().check([process.execPath, "-e", script, "--", "--json"]);

    assert.equal(check.ok, exitCode === 0);
    assert.equal(check.data.exit_code, exitCode);
    assert.match(check.data.output, /error: --json/);
  }
});

test("a check that cannot start is a fault", () => {
  assert.throws(() => new Ledger().check(["./no-such-program"]), RefusedError);
});

test("a failure that cannot be recorded is still an answer", (context) => {
  writeFileSync("file", "");
  process.env.HANDOFF_DIR = join(process.cwd(), "file/store");
  context.after(() => delete process.env.HANDOFF_DIR);

  const check = new Ledger().check([process.execPath, "-e", "process.exit(5)"]);

  assert.equal(check.data.exit_code, 5);
  assert.equal(check.data.hash, null);
  assert.throws(() => new Ledger().check([process.execPath, "-e", "0"]), IoError);
});

test("an agent gets its part of the index, with the warnings", () => {
  const ledger = ledgerOf("export");
  ledger.createIndex({ contextFiles: ["user-stories.md", "api.md"] });
  ledger.addOutput("ArchitectureAnalyzer", "--out.json", { module: "-csv\n" });

  const context = ledger.contextFor("StoryMapper");

  assert.deepEqual(context.data.contextFiles, ["user-stories.md"]);
  assert.deepEqual(context.data.metadata, { module: "-csv\n" });
  assert.match(context.warnings[0], /--out.json/);
});

test("a role goes on where it stopped", () => {
  const ledger = ledgerOf("export");
  assert.equal(ledger.role("analyst", { scope: "csv" }).ok, false);

  ledger.writeRole("analyst", { status: "completed", findings: [...AWKWARD, LONG] }, { scope: "csv" });
  const context = ledger.role("analyst", { scope: "csv" });

  assert.equal(context.ok, true);
  assert.deepEqual(context.data.findings, [...AWKWARD, LONG]);
  assert.equal(ledger.role("analyst").ok, false);
});

test("a rejection is an answer, and a missing output a fault", () => {
  makeRepository();
  mkdirSync("harness");
  writeFileSync("harness/workflow.stages.yml", WORKFLOW);
  handoff("feature", "new", "export", "--title=Export");
  const ledger = ledgerOf(new Ledger().claim().data.id);

  ledger.startStage("build");
  assert.match(ledger.stagePrompt("build").data, /work\/build.md/);
  assert.throws(() => ledger.finishStage("build"), RefusedError);

  writeFileSync("work/build.md", "Built.\n");
  assert.equal(ledger.finishStage("build", { commit: false, push: false }).ok, true);

  ledger.startStage("review_gate");
  writeFileSync("work/review.json", '{"verdict": "rejected"}');
  const outcome = ledger.finishStage("review_gate");

  assert.equal(outcome.ok, false);
  assert.equal(outcome.data.next_stage, "build");
  assert.equal(ledger.stages().data[1].state, "rejected");
});

test("a violated return is an answer", () => {
  makeRepository();
  const ledger = ledgerOf("export");
  const files = { must_not_touch: ["schema.sql"] };
  const { id, manifest } = ledger.dispatch({
    agent: "coder",
    task: "--fix\nit",
    success_criteria: "Green",
    files,
  }).data;
  ledger.claimDispatch(id);

  writeFileSync("schema.sql", "two\n");
  const violated = ledger.returnDispatch(id, { files: ["schema.sql"] });
  writeFileSync("schema.sql", "one\n");
  const returned = ledger.returnDispatch(id, { verification: `--all\n\n${LONG}` });
  ledger.verifyDispatch(id, "approved", { notes: "--fine" });

  assert.equal(manifest.task, "--fix\nit");
  assert.equal(violated.ok, false);
  assert.deepEqual(violated.data.violations, ["schema.sql"]);
  assert.equal(returned.ok, true);
  assert.equal(returned.data.verification, `--all\n\n${LONG}`);
  assert.match(handoff("dispatch", "list"), /verified/);
});

test("a dispatch is cancelled", () => {
  const ledger = new Ledger();
  const { id } = ledger.dispatch({ agent: "coder", task: "Fix", success_criteria: ["Green"] }).data;

  ledger.cancelDispatch(id, { reason: "-late" });

  assert.match(handoff("dispatch", "list"), /cancelled/);
});

test("a refusal has its cause and hint", () => {
  assert.throws(() => ledgerOf("export").contextFor("coder"), {
    name: "RefusedError",
    exitCode: 1,
    cause: "feature `export` has no context index",
    hint: "run `handoff index create export`",
  });
});

test("what cannot be asked is a usage error", () => {
  assert.throws(() => new Ledger().verifyDispatch("abcd", ""), UsageError);
  assert.throws(() => new Ledger().createIndex(), UsageError);
  assert.throws(() => new Ledger(".", { actor: "a\0b" }).ready(), UsageError);
  assert.throws(() => new Ledger().verifyDispatch("abcd", "approved", { notes: LONG.repeat(20) }), UsageError);
});

test("a missing folder or binary is an I/O error", (context) => {
  const write = () => new Ledger("missing").write({ task: "Export", notes: LONG.repeat(4) });
  assert.throws(write, { name: "IoError", cause: /missing/ });

  const program = process.env.HANDOFF_BIN ?? "";
  context.after(() => {
    process.env.HANDOFF_BIN = program;
  });
  process.env.HANDOFF_BIN = "./no-such-binary";
  assert.throws(() => new Ledger().resume(), IoError);
});

test("damage is not taken for no handoff", () => {
  new Ledger().write({ task: "Export" });
  const names = readdirSync(".handoff/log", { recursive: true });
  const segmentName = names.find((name) => name.endsWith(".jsonl"));
  const segment = join(".handoff/log", segmentName);
  writeFileSync(segment, readFileSync(segment, "utf8").replace("Export", "Import"));
  // The view would stand in for the damaged event.
  rmSync(".claude/plan-progress.md");

  assert.throws(() => ledgerOf("export").resume(), DamagedError);
});
