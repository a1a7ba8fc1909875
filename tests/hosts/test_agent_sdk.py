"""The Python SDK under the real claude-agent-sdk, which runs Claude Code."""

import sys

from clients import Claude, call

AGENT = """
import asyncio, sys
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient
from handoff_ledger import HandoffProtocol, HandoffTracker

tracker = HandoffTracker(task="Add rate-limiting", plan_id="feature/rate-limiting", agent_id="agent/coder-v1", handoff_path="notes/plan.md")
options = ClaudeAgentOptions(system_prompt=tracker.system_prompt_addendum(), hooks=tracker.hooks(), cli_path=sys.argv[1], permission_mode="acceptEdits")

async def converse(options):
    async with ClaudeSDKClient(options) as client:
        await client.query("Do the task.")
        async for _ in client.receive_response():
            pass

asyncio.run(converse(options))
asyncio.run(converse(HandoffProtocol().resuming_agent_options(options)[0]))
"""


def test_the_stop_hook_records_what_the_agent_wrote_and_the_next_one_gets_it(project):
    Claude().point_at(
        project, project.serve(main=[call("Write", file_path="notes/plan.md", content="## Next Steps\n- SDK_MARK\n")])
    )
    project.client(sys.executable, "-c", AGENT, Claude.program)
    [handoff] = project.events("handoff.written")
    assert (handoff["feature"], handoff["actor"]) == ("feature/rate-limiting", "agent/coder-v1")
    assert "1. SDK_MARK" in project.sent()[-1] and "SDK_MARK" in (project.root / ".plan_progress.jsonl").read_text()
