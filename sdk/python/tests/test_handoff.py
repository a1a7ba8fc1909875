"""The installed wheel, with the binary that it carries."""

import asyncio
import shlex
import subprocess
from pathlib import Path

import pytest
from claude_agent_sdk import ClaudeAgentOptions
from handoff_ledger import HandoffError, HandoffProtocol, HandoffTracker, SearchHints


@pytest.fixture(autouse=True)
def nothing_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")


def test_with_no_handoff_there_is_nothing():
    options = ClaudeAgentOptions()

    assert HandoffTracker.get_resume_prompt() == ""
    assert HandoffTracker.get_search_hints() is None
    assert HandoffProtocol().resuming_agent_options(options) == (options, None)


def test_the_stop_hook_records_a_written_file_once():
    tracker = HandoffTracker(task="Add rate-limiting", plan_id="feature/rate-limiting", agent_id="agent/coder-v1")
    options = ClaudeAgentOptions(system_prompt=tracker.system_prompt_addendum(), hooks=tracker.hooks())
    Path(".claude").mkdir()
    tracker.handoff_path.write_text("## Next Steps\n- Add the bucket\n## Key Symbols\n- Bucket\n")
    for _ in range(3):
        assert asyncio.run(options.hooks["Stop"][0].hooks[0]({"session_id": "s1"}, None, None)) == {}
    assert len(tracker.jsonl_path.read_text().splitlines()) == 1
    assert Path("docs/exec-plans/progress.md").read_text().count("agent/coder-v1") == 1
    assert "Add the bucket" in HandoffTracker.get_resume_prompt()
    assert HandoffTracker.get_search_hints() == SearchHints(symbols=["Bucket"])


def test_the_command_that_an_agent_is_given_works():
    protocol = HandoffProtocol()
    base = ClaudeAgentOptions(system_prompt={"type": "preset", "preset": "claude_code"})

    told = protocol.ending_agent_options(base, task="It's $HOME").system_prompt["append"]
    subprocess.run(shlex.split(told.splitlines()[1]), check=True)
    options, document = protocol.resuming_agent_options(ClaudeAgentOptions(system_prompt="Ours."))

    assert document.task == "It's $HOME"
    assert options.system_prompt.startswith("Ours.\n\n# Handoff")
    assert "append" not in base.system_prompt


def test_a_session_is_reset_at_its_eightieth_call():
    assert HandoffProtocol().should_reset(80)
    assert not HandoffProtocol().should_reset(79)


def test_a_fault_is_not_taken_for_no_handoff():
    Path(".handoff").mkdir()
    Path(".handoff/config.toml").write_text("[oops")
    with pytest.raises(HandoffError, match="config.toml"):
        HandoffTracker.get_resume_prompt()
