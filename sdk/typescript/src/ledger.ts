import { resolve } from "node:path";
import { errorOf, execute, type Finished, flag, flags, messages, toggle } from "./binary";
import type { AgentContext, IndexFiles, Metadata } from "./context-index";
import { errorFor } from "./errors";
import type * as types from "./types";

// The binary has one exit code for "there is none" and for a refusal, so only these words tell them apart.
const NO_HANDOFF = ["there is no handoff", "there is no feature", "has no handoff"];
const NOTHING_READY = ["no feature is ready"];
const FAILURE_NOT_RECORDED = "warning: the failure was not recorded";

/** An answer. `ok` is false if the answer is no; a fault is thrown instead. */
export interface Reply<Data> {
  ok: boolean;
  data: Data;
  warnings: string[];
  notes: string[];
}

/** The ledger of the project that holds `folder`. Each method runs the binary once, and waits for it. */
export class Ledger {
  readonly folder: string;
  readonly actor?: string;
  readonly session?: string;
  readonly feature?: string;

  constructor(folder = ".", names: { actor?: string; session?: string; feature?: string } = {}) {
    this.folder = resolve(folder);
    this.actor = names.actor;
    this.session = names.session;
    this.feature = names.feature;
  }

  /** Records a handoff. The options are the flags of `handoff write`. */
  write(
    handoff: types.NewHandoff,
    { add, update, done, drop }: { add?: boolean; update?: boolean; done?: string[]; drop?: string[] } = {},
  ): Reply<types.Receipt> {
    const options = [
      ...toggle("add", add),
      ...toggle("update", update),
      ...flags("done", done),
      ...flags("drop", drop),
    ];
    return success(this.run(["write", "--from=-", ...options], handoff));
  }

  /**
   * The handoff to carry on from. It is not `ok` if there is none.
   *
   * With `check`, it is compared with the working tree, and `drift` has the result.
   */
  resume({ check = true }: { check?: boolean } = {}): Reply<types.Handoff | null> {
    const finished = this.run(["resume", ...toggle("no-check", !check)]);
    if (says(finished, NO_HANDOFF)) {
      return reply(finished, null);
    }
    return success(finished);
  }

  /** The same as text for the next agent. */
  brief(): Reply<string | null> {
    const finished = execute([...this.globalFlags(), "resume"]);
    if (says(finished, NO_HANDOFF)) {
      return reply(finished, null);
    }
    return reply(checked(finished), finished.stdout);
  }

  /** All tickets that can start, and those that wait. It is not `ok` if none can start. */
  ready(): Reply<types.Backlog> {
    const backlog = success<types.Backlog>(this.run(["ready", "--all"]));
    return { ...backlog, ok: backlog.data.ready.length > 0 };
  }

  /** Starts the first ticket that is ready. It is not `ok` if there is none. */
  claim(): Reply<types.Claim | null> {
    const finished = this.run(["ready", "--claim"]);
    if (says(finished, NOTHING_READY)) {
      return reply(finished, null);
    }
    return success(finished);
  }

  /** Runs a program with its arguments, and records the result. It is not `ok` if the program fails. */
  check(command: string[]): Reply<types.Check> {
    if (typeof command === "string") {
      throw errorFor(2, "the command is one string", "give a list of the program and its arguments");
    }

    const finished = this.run(["check", "--", ...command]);

    // The exit code is the program's own, so it cannot tell a failed check from a fault.
    if (!finished.stdout && !finished.stderr.includes(FAILURE_NOT_RECORDED)) {
      throw errorOf(finished);
    }

    const hash = finished.stdout ? JSON.parse(finished.stdout).hash : null;
    return reply(finished, { hash, exit_code: finished.exitCode, output: finished.stderr });
  }

  /** Gives the feature its context index. */
  createIndex({ contextFiles, referenceFiles }: IndexFiles = {}): Reply<types.Receipt> {
    const files = [...flags("context-files", contextFiles), ...flags("reference-files", referenceFiles)];
    return success(this.run(["index", "create", ...files, "--", this.indexName()]));
  }

  /** Records in the index a file that an agent produced. */
  addOutput(agent: string, path: string, metadata: Metadata = {}): Reply<types.Receipt> {
    return success(this.run(["index", "add-output", "--", this.indexName(), agent, path, JSON.stringify(metadata)]));
  }

  /** The part of the index that an agent needs. */
  contextFor(agent: string): Reply<AgentContext> {
    return success(this.run(["index", "get-context", "--", this.indexName(), agent]));
  }

  /** Saves where a role stopped. */
  writeRole(role: string, context: types.NewRoleContext, { scope }: { scope?: string } = {}): Reply<types.Receipt> {
    return success(this.run(["role", "write", "--from=-", ...flag("scope", scope), "--", role], context));
  }

  /** Where a role stopped. It is not `ok` on the role's first start. */
  role(role: string, { scope }: { scope?: string } = {}): Reply<types.RoleContext> {
    const context = success<types.RoleContext>(this.run(["role", "show", ...flag("scope", scope), "--", role]));
    return { ...context, ok: context.data.exists };
  }

  /** The workflow's stages, and how they stand for the feature. */
  stages(): Reply<types.Stage[]> {
    return success(this.run(["stage", "list"]));
  }

  /** Starts a stage. */
  startStage(stage: string): Reply<types.Receipt> {
    return success(this.run(["stage", "start", "--", stage]));
  }

  /** All that a stage's agent is told. */
  stagePrompt(stage: string): Reply<string> {
    const printed = success<{ prompt: string }>(this.run(["stage", "prompt", "--", stage]));
    return { ...printed, data: printed.data.prompt };
  }

  /**
   * Finishes a stage, and runs its checks. It is not `ok` on a rejection.
   *
   * `commit` and `push` say what may happen if this closes the feature.
   */
  finishStage(
    stage: string,
    { commit = true, push = true }: { commit?: boolean; push?: boolean } = {},
  ): Reply<types.StageOutcome> {
    const closing = [...toggle("no-commit", !commit), ...toggle("no-push", !push)];
    return verdictOf(this.run(["stage", "finish", ...closing, "--", stage]));
  }

  /** Records a manifest for a subagent. */
  dispatch(manifest: types.Manifest): Reply<types.Dispatch> {
    return success(this.run(["dispatch", "new", "--from=-"], manifest));
  }

  /** Binds a dispatch to this actor and worktree. */
  claimDispatch(id: string): Reply<types.Receipt> {
    return success(this.run(["dispatch", "claim", "--", id]));
  }

  /** Hands the work back. It is not `ok` if something changed that must not. */
  returnDispatch(
    id: string,
    { files, verification = "" }: { files?: string[]; verification?: string } = {},
  ): Reply<types.DispatchReturn> {
    // The system limits the size of one argument, and the binary joins the lines again.
    const account = flags("verification", verification.split("\n"));
    return verdictOf(this.run(["dispatch", "return", ...flags("files", files), ...account, "--", id]));
  }

  /** Records the verification agent's word. */
  verifyDispatch(id: string, verdict: string, { notes }: { notes?: string } = {}): Reply<types.Receipt> {
    const word = [...flag("verdict", verdict), ...flag("notes", notes)];
    return success(this.run(["dispatch", "verify", ...word, "--", id]));
  }

  /** Ends a dispatch. */
  cancelDispatch(id: string, { reason }: { reason?: string } = {}): Reply<types.Receipt> {
    return success(this.run(["dispatch", "cancel", ...flag("reason", reason), "--", id]));
  }

  private globalFlags(): string[] {
    return [
      "-C",
      this.folder,
      ...flag("actor", this.actor),
      ...flag("session-id", this.session),
      ...flag("feature", this.feature),
    ];
  }

  private indexName(): string {
    if (!this.feature) {
      throw errorFor(2, "a context index belongs to a feature", "make the Ledger with a feature");
    }
    return this.feature;
  }

  private run(words: string[], document?: object): Finished {
    // A document goes through stdin, where neither its size nor its characters matter.
    const stdin = document === undefined ? "" : JSON.stringify(document);
    return execute([...this.globalFlags(), "--json", ...words], stdin);
  }
}

/** Whether the binary refused in one of these ways. */
function says(finished: Finished, phrases: string[]): boolean {
  if (finished.exitCode !== 1) {
    return false;
  }

  const { cause } = errorOf(finished);
  return phrases.some((phrase) => cause.includes(phrase));
}

function checked(finished: Finished): Finished {
  if (finished.exitCode !== 0) {
    throw errorOf(finished);
  }
  return finished;
}

function reply<Data>(finished: Finished, data: Data): Reply<Data> {
  return {
    ok: finished.exitCode === 0,
    data,
    warnings: messages(finished, "warning"),
    notes: messages(finished, "note"),
  };
}

function success<Data>(finished: Finished): Reply<Data> {
  return reply(finished, JSON.parse(checked(finished).stdout));
}

/** For a command that prints its result and then exits 1 if that is a no. A refusal prints none. */
function verdictOf<Data>(finished: Finished): Reply<Data> {
  if (finished.exitCode === 1 && finished.stdout) {
    return reply(finished, JSON.parse(finished.stdout));
  }
  return success(finished);
}
