// Projects to report on. `handoff` must be on the PATH, and be a debug build, whose clock a test can set.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** The last noon in UTC, at which the generated ledger's writes end. */
const NOON = Math.round(Date.now() / DAY) * DAY - DAY / 2;

/** The date of the day that many before that noon. */
export function daysBeforeTheEnd(days) {
  return new Date(NOON - days * DAY).toISOString().slice(0, 10);
}

export class Project {
  constructor(scratch, name, time) {
    this.root = join(scratch, name);
    this.env = { PATH: process.env.PATH, HOME: scratch };
    this.time = time;
  }

  options(extra = {}) {
    const clock = this.time ? { HANDOFF_TEST_NOW: String(this.time * 1000) } : {};
    return { cwd: this.root, env: { ...this.env, ...clock }, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28, ...extra };
  }

  handoff(...words) {
    return execFileSync("handoff", words, this.options());
  }

  /** For commands that only read, several of which may run at once. */
  async read(...words) {
    return (await promisify(execFile)("handoff", words, this.options())).stdout;
  }

  git(...words) {
    execFileSync("git", words, this.options());
  }

  put(path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  init() {
    this.put("src/app.py", "print(1)\n");
    this.put(".gitignore", ".claude/\n*.html\n");
    this.git("init", "-q", "-b", "main");
    this.git("config", "user.name", "example");
    this.git("config", "user.email", "example@example.invalid");
    this.git("add", "-A");
    this.git("commit", "-qm", "Start");
    return this;
  }

  /** One session of a host, which writes these handoffs through the MCP server. */
  session(host, id, handoffs) {
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: host, version: "1" } };
    const calls = handoffs.map((handoff, number) => ({
      id: number + 1,
      method: "tools/call",
      params: { name: "write", arguments: { ...handoff, session_id: id } },
    }));

    const messages = [{ id: 0, method: "initialize", params: hello }, { method: "notifications/initialized" }, ...calls];
    const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
    const answers = execFileSync("handoff", ["mcp"], this.options({ input }));
    if (/"isError":true|"error":/.test(answers)) {
      throw new Error(answers);
    }
  }

  hook(event, fields) {
    const input = JSON.stringify({ hook_event_name: event, session_id: "cut-off-1", cwd: this.root, ...fields });
    execFileSync("handoff", ["hook", "claude"], this.options({ input }));
  }
}

/** The night of examples/night-shift.sh. */
export function sample(scratch) {
  const project = new Project(scratch, "billing");
  const script = fileURLToPath(new URL("../../examples/night-shift.sh", import.meta.url));
  execFileSync(script, [project.root], { env: project.env, stdio: "pipe" });

  // A report and a brief that are made at one time give the same ages.
  project.time = Date.now() + MINUTE;
  project.waiting = ["Should a 410 response end the retries?", "the check `sh test.sh` failed with exit code 1"];
  return project;
}

const AREAS = `uploads billing search exports imports sessions webhooks invoices reports alerts tenants audits quotas themes locales
  backups queues caches tokens mailers coupons refunds ledgers avatars comments ratings feeds tags drafts sitemaps`.split(/\s+/);
const VERBS = "Retried Normalized Batched Validating Generalizes Stopped Controlled Agreed-on Relational Hopeful Caching Tried".split(" ");
const THINGS = ["the policies", "31 tests", "a 410 response", "connections", "the café's menu", "загрузки файлов", "東京の住所", "user_id"];
export const SECRET_PROMPT = "Quietly rename the zeppelin module";

function ordinaryHandoff(feature, number) {
  const work = `${VERBS[number % VERBS.length]} ${THINGS[number % 7]} in ${feature}, round ${number}`;
  const handoff = { feature, task: `Rework the ${feature}`, update: true, accomplished: [work], next_steps: [`Check ${THINGS[number % 8]} again`] };

  if (number % 9 === 0) {
    handoff.decisions = [`Keep ${THINGS[number % 5]} apart, as of round ${number}`];
  }
  if (number % 50 === 0) {
    Object.assign(handoff, { key_dirs: ["src"], grep: ["def run_"], symbols: ["App.run"], notes: `Seen in round ${number}.` });
  }
  return handoff;
}

/** Things that wait from the first day on, so that no window of events has them. */
function leaveOldWork(project) {
  const longQuestion = `${"The vendor's notes are long and praise the plan. ".repeat(12)}May we drop the legacy endpoint?`;
  const questions = AREAS.slice(2, 10).flatMap((feature) => [1, 2, 3].map((number) => [feature, `Is option ${number} right for ${feature}?`]));

  project.session("claude-code", "first", [
    ...AREAS.map((feature) => ({
      feature,
      task: `Rework the ${feature}`,
      open_questions: questions.filter(([asker]) => asker === feature).map(([, question]) => question),
    })),
    { feature: "uploads", update: true, status: "blocked", blockers: ["The bucket's key has expired"] },
    { feature: "billing", update: true, open_questions: [longQuestion] },
    { feature: "onboarding", task: "Greet new users", status: "done", open_questions: ["Should the greeting be formal?"] },
  ]);
  project.waiting = [...questions.map(([, question]) => question), longQuestion, "The bucket's key has expired", "Should the greeting be formal?"];

  project.handoff("feature", "new", "schema", "--title", "Move to the new schema", "--priority", "1");
  project.handoff("feature", "new", "cleanup", "--title", "Drop the old tables", "--after", "schema");
}

function leaveChecksAndACutOffSession(project) {
  project.handoff("check", "--feature", "search", "--", "git", "diff", "--check");
  try {
    project.handoff("check", "--feature", "exports", "--", "sh", "-c", "echo 3 columns were expected; exit 2");
  } catch {
    // It ends as its command does.
  }

  // A trail goes by the files' real times.
  project.time = undefined;
  project.hook("SessionStart", {});
  project.hook("UserPromptSubmit", { prompt: SECRET_PROMPT });
  project.hook("PreToolUse", { tool_name: "Edit", tool_input: { file_path: "src/app.py" } });
  project.put("src/app.py", "print(2)\n");
  project.hook("StopFailure", { error: "rate_limit" });

  project.waiting.push("`git diff --check` passed, but is stale", "3 columns were expected", "hit a usage limit");
}

/** Five days of 3,000 writes over 30 features, by sessions that gave no actor. */
export function ordinary(scratch) {
  const sessions = 100;
  const project = new Project(scratch, "shop", NOON - 5 * DAY).init();
  leaveOldWork(project);

  // The first two features stay quiet.
  const busy = AREAS.slice(2);
  for (let session = 0; session < sessions; session += 1) {
    // Twenty sessions a day, and none at night.
    const daysAgo = 4 - Math.floor(session / 20);
    project.time = NOON - daysAgo * DAY - (19 - (session % 20)) * 37 * MINUTE - 5 * MINUTE;

    const numbers = Array.from({ length: 30 }, (_, step) => session * 30 + step);
    const handoffs = numbers.map((number) => ordinaryHandoff(busy[(session * 3 + (number % 3)) % busy.length], number));
    project.session(["claude-code", "codex", "gemini"][session % 3], `session-${session}`, handoffs);
  }

  project.time = NOON;
  leaveChecksAndACutOffSession(project);
  project.time = Date.now() + MINUTE;
  return project;
}
