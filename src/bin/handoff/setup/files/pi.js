// {mark}
import { spawnSync } from "node:child_process";

export default function (pi) {
  let hasStarted = false;
  let wasAsked = false;
  let lastReply = {};

  // Whatever goes wrong here, even a missing binary, must not stop the agent.
  const hook = (event, context, fields = {}) => {
    try {
      const { sessionManager, cwd, hasUI } = context;
      const transcript_path = sessionManager.getSessionFile();
      const who = { session_id: sessionManager.getSessionId(), transcript_path, cwd, headless: !hasUI };
      const input = JSON.stringify({ hook_event_name: event, ...who, ...fields });
      const answer = JSON.parse(spawnSync("handoff", ["hook", "pi"], { input, encoding: "utf8", timeout: 10_000 }).stdout);
      return answer.hookSpecificOutput ?? answer;
    } catch {
      return {};
    }
  };
  const message = (content) => ({ customType: "handoff", content, display: false });
  const textOf = (blocks) => (blocks ?? []).flatMap((block) => block.text ?? []).join("\n");
  const tell = (content) => content && pi.sendMessage(message(content), { deliverAs: "steer" });

  pi.on("session_start", () => {
    hasStarted = false;
  });
  pi.on("before_agent_start", ({ prompt }, context) => {
    const content = !hasStarted && hook("SessionStart", context, { source: "startup" }).additionalContext;
    hasStarted = true;
    wasAsked = false;
    hook("UserPromptSubmit", context, { prompt });
    if (content) return { message: message(content) };
  });
  pi.on("tool_call", ({ toolName, input }, context) => {
    const answer = hook("PreToolUse", context, { tool_name: toolName, tool_input: input });
    if (answer.permissionDecision === "deny") return { block: true, reason: answer.permissionDecisionReason };
    tell(answer.additionalContext);
  });
  pi.on("tool_result", ({ toolName, input, content, structuredContent }, context) => {
    if (toolName !== "bash") return;
    const response = structuredContent ?? textOf(content);
    tell(hook("PostToolUse", context, { tool_name: toolName, tool_input: input, tool_response: response }).additionalContext);
  });
  pi.on("message_end", (event) => {
    if (event.message.role === "assistant") lastReply = event.message;
  });
  pi.on("agent_before_settle", ({ outcome }, context) => {
    if (outcome === "error") return void hook("StopFailure", context, { error_details: lastReply.errorMessage });
    const answer = textOf(lastReply.content);
    const { reason } = hook("Stop", context, { stop_hook_active: wasAsked, status: outcome, last_assistant_message: answer });
    if (!reason) return;
    wasAsked = true;
    return { continue: true, entries: [{ type: "custom_message", ...message(reason) }] };
  });
  pi.on("session_before_compact", (_, context) => void hook("PreCompact", context));
  pi.on("session_compact", (_, context) => void tell(hook("SessionStart", context, { source: "compact" }).additionalContext));
  pi.on("session_shutdown", (_, context) => void hook("SessionEnd", context));
}
