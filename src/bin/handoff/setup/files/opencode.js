// {mark}
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

const database = join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "opencode/opencode.db");

export const Handoff = async ({ directory }) => {
  const subagents = new Map();
  const contexts = new Map();
  const compacted = new Set();

  // Whatever goes wrong here, even a missing binary, must not stop the agent.
  const hook = (event, id, fields = {}) => {
    const who = subagents.get(id) ?? { session_id: id };
    const input = JSON.stringify({ hook_event_name: event, cwd: directory, transcript_path: database, ...who, ...fields });
    try {
      const { stdout } = spawnSync("handoff", ["hook", "opencode"], { input, encoding: "utf8", timeout: 10_000 });
      return JSON.parse(stdout).hookSpecificOutput ?? {};
    } catch {
      return {};
    }
  };

  return {
    "experimental.chat.system.transform": async ({ sessionID: id }, { system }) => {
      if (id && !contexts.has(id)) {
        const source = compacted.has(id) ? "compact" : "startup";
        contexts.set(id, hook(subagents.has(id) ? "SubagentStart" : "SessionStart", id, { source }).additionalContext);
      }
      if (contexts.get(id)) system.push(contexts.get(id));
    },
    "tool.execute.before": async ({ tool, sessionID: id }, { args }) => {
      const answer = hook("PreToolUse", id, { tool_name: tool, tool_input: args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
      if (answer.additionalContext) contexts.set(id, `${contexts.get(id) ?? ""}\n${answer.additionalContext}`);
    },
    "chat.message": async ({ sessionID: id }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      for (const { text } of typed) hook("UserPromptSubmit", id, { prompt: text });
    },
    "tool.execute.after": async ({ tool, sessionID: id, args }, result) => {
      if (tool !== "bash" && tool !== "todowrite") return;
      const response = { exit_code: result?.metadata?.exit, output: result?.output };
      hook("PostToolUse", id, { tool_name: tool, tool_input: args, tool_response: response });
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        const { parentID, agent } = properties.info;
        subagents.set(id, { session_id: subagents.get(parentID)?.session_id ?? parentID, agent_id: id, agent_type: agent });
      } else if (type === "session.compacted") {
        compacted.add(id);
        contexts.delete(id);
      } else if (type === "session.error" && id && properties.error?.name !== "MessageAbortedError") {
        const { statusCode, message } = properties.error?.data ?? {};
        hook("StopFailure", id, { error: `${statusCode}`, error_details: message });
      } else if (type === "session.idle" && !subagents.has(id)) {
        // OpenCode cannot be made to go on, and does not say when it ends.
        hook("Stop", id, { stop_hook_active: true });
        hook("PreCompact", id);
      }
    },
  };
};
