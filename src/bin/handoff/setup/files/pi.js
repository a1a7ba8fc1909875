// {mark}
import { spawnSync } from "node:child_process";

export default function (pi) {
  let hasStarted = false;
  let wasAsked = false;

  // Whatever goes wrong here, even a missing binary, must not stop the agent.
  const hook = (event, context, fields = {}) => {
    try {
      const who = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
      const input = JSON.stringify({ hook_event_name: event, ...who, ...fields });
      const answer = JSON.parse(spawnSync("handoff", ["hook", "pi"], { input, encoding: "utf8", timeout: 10_000 }).stdout);
      return answer.hookSpecificOutput ?? answer;
    } catch {
      return {};
    }
  };
  const message = (content) => ({ customType: "handoff", content, display: false });
  const tell = (content) => content && pi.sendMessage(message(content), { deliverAs: "steer" });

  pi.on("session_start", () => {
    hasStarted = false;
  });
  pi.on("before_agent_start", (_, context) => {
    const content = !hasStarted && hook("SessionStart", context, { source: "startup" }).additionalContext;
    [hasStarted, wasAsked] = [true, false];
    if (content) return { message: message(content) };
  });
  pi.on("tool_call", ({ toolName, input }, context) => {
    const answer = hook("PreToolUse", context, { tool_name: toolName, tool_input: input });
    if (answer.permissionDecision === "deny") return { block: true, reason: answer.permissionDecisionReason };
    tell(answer.additionalContext);
  });
  pi.on("agent_before_settle", ({ outcome }, context) => {
    const { reason } = hook("Stop", context, { stop_hook_active: wasAsked, status: outcome });
    if (!reason) return;
    wasAsked = true;
    return { continue: true, entries: [{ type: "custom_message", ...message(reason) }] };
  });
  pi.on("session_before_compact", (_, context) => void hook("PreCompact", context));
  pi.on("session_compact", (_, context) => void tell(hook("SessionStart", context, { source: "compact" }).additionalContext));
  pi.on("session_shutdown", (_, context) => void hook("SessionEnd", context));
}
