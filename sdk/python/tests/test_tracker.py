"""Which handoff a `HandoffTracker` resumes, and where its hook records one."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from handoff_ledger import HandoffTracker, Ledger


def write_plan(folder, step):
    (folder / ".claude").mkdir(parents=True, exist_ok=True)
    (folder / ".claude/plan-progress.md").write_text(f"## Next Steps\n- {step}\n")


def stop(hooks, cwd):
    payload = {"session_id": "s1", "cwd": str(cwd)}
    assert asyncio.run(hooks["Stop"][0].hooks[0](payload, None, None)) == {}


def recorded_steps(folder):
    """Read from the JSONL view, since a resume would record the plan by itself."""
    lines = (folder / ".plan_progress.jsonl").read_text().splitlines()
    return [json.loads(line)["next_steps"] for line in lines]


def jsonl_line(task, symbol, **more):
    return json.dumps({"task": task, "search_hints": {"symbols": [symbol]}, **more}, ensure_ascii=False) + "\n"


def test_a_tracker_resumes_its_own_plan():
    Ledger(feature="mine").write({"task": "Mine", "search_hints": {"symbols": ["Own"]}})
    Ledger(feature="later").write({"task": "Later"})
    tracker = HandoffTracker(plan_id="mine")

    assert tracker.get_resume_prompt().startswith("# Handoff: Mine")
    assert tracker.get_search_hints().symbols == ["Own"]
    assert HandoffTracker.get_resume_prompt().startswith("# Handoff: Later")
    assert HandoffTracker(plan_id="unstarted").get_resume_prompt() == ""


def test_the_last_line_of_the_given_file_is_resumed():
    first = jsonl_line("First", "A", feature="first")
    second = jsonl_line("Second", "B\u2028C", feature="second", timestamp="2020-01-01T00:00:00Z")
    Path("log.jsonl").write_text(f"{first}torn\n{second}\n", encoding="utf-8")
    Ledger().write({"task": "Later"})

    assert HandoffTracker.get_resume_prompt("log.jsonl").startswith("# Handoff: Second")
    assert HandoffTracker(jsonl_path="log.jsonl").get_search_hints().symbols == ["B\u2028C"]


def test_a_plan_is_found_in_a_shared_file():
    Path("log.jsonl").write_text(jsonl_line("First", "A", feature="first") + jsonl_line("Next", "B", feature="next"))

    assert HandoffTracker(plan_id="first", jsonl_path="log.jsonl").get_search_hints().symbols == ["A"]


def test_a_line_without_the_key_has_no_hints():
    Path("log.jsonl").write_text('{"task": "Export", "next_steps": ["Quote"]}\n')

    assert HandoffTracker.get_search_hints("log.jsonl") is None
    assert "1. Quote" in HandoffTracker.get_resume_prompt("log.jsonl")


@pytest.mark.filterwarnings("ignore:no handoff is read")
@pytest.mark.parametrize("content", [None, b"", b"{torn", b"[1]\n", b"\xff\xfe\xfd"])
def test_a_missing_or_unreadable_file_gives_nothing(content):
    Ledger().write({"task": "Other"})
    if content is not None:
        Path("log.jsonl").write_bytes(content)

    assert HandoffTracker.get_resume_prompt("log.jsonl") == ""
    assert HandoffTracker.get_search_hints("log.jsonl") is None


@pytest.mark.parametrize("gone_to", ["src/deep", "../elsewhere"])
def test_the_hook_survives_a_cd(project, gone_to):
    hooks = HandoffTracker(task="Export").hooks()
    (project / gone_to).mkdir(parents=True)
    write_plan(project, "Ours")

    stop(hooks, (project / gone_to).resolve())

    assert recorded_steps(project) == [["Ours"]]
    assert list((project / gone_to).iterdir()) == []


def test_the_hook_leaves_a_visited_project_alone(project):
    visited = project.parent / "visited"
    hooks = HandoffTracker(task="Export").hooks()
    write_plan(project, "Ours")
    write_plan(visited, "Theirs")

    stop(hooks, visited)

    assert recorded_steps(project) == [["Ours"]]
    assert not (visited / ".handoff").exists()


def test_the_hook_follows_an_agent_that_was_started_in_another_project(project):
    agents_project = project.parent / "agents"
    (agents_project / ".handoff").mkdir(parents=True)
    (agents_project / "src").mkdir()
    write_plan(project, "Stale")
    hooks = HandoffTracker(task="Export").hooks()
    write_plan(agents_project, "Fresh")

    stop(hooks, agents_project / "src")

    assert recorded_steps(agents_project) == [["Fresh"]]
    assert not (project / ".handoff").exists()


def test_the_hook_takes_an_absolute_path(project):
    hooks = HandoffTracker(task="Export", handoff_path=project / ".claude/plan-progress.md").hooks()
    write_plan(project, "Ours")

    stop(hooks, project.parent)

    assert recorded_steps(project) == [["Ours"]]


def test_the_hook_passes_over_an_empty_file(project):
    hooks = HandoffTracker(handoff_path="plan.md").hooks()
    Path("plan.md").touch()

    with pytest.warns(UserWarning, match="empty"):
        stop(hooks, project)

    assert not Ledger().resume().ok


def test_there_are_no_hooks_without_the_agent_sdk(monkeypatch):
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)

    assert HandoffTracker().hooks() == {}
