"""`HandoffProtocol` with a file of its own, and with any kind of options."""

import json
from pathlib import Path

import pytest
from handoff_ledger import HandoffDocument, HandoffProtocol, Ledger, RefusedError


class PlainOptions:
    def __init__(self, cwd=None):
        self.system_prompt = "Ours."
        self.allowed_tools = ["Read"]
        self.cwd = cwd


def document(task, step):
    return HandoffDocument("unknown", "2026-02-03T04:05:06Z", task, next_steps=[step])


@pytest.mark.parametrize("path", ["notes/deep/plan.md", "../outside/plan.md"])
def test_a_written_handoff_is_in_its_file_and_once_in_the_ledger(path, handoff):
    protocol = HandoffProtocol(path)

    protocol.write_handoff(document("Export", "Quote"))

    assert "- Quote" in Path(path).read_text()
    assert protocol.load_handoff().hash == Ledger().resume().data["hash"]
    events = [json.loads(line) for line in handoff("log", "--format=json").splitlines()]
    assert len(events) == 1


def test_a_file_of_another_kind_is_not_overwritten():
    Path("main.py").write_text("print(1)\n")

    with pytest.raises(RefusedError):
        HandoffProtocol("main.py").write_handoff(document("Export", "Quote"))

    assert Path("main.py").read_text() == "print(1)\n"


@pytest.mark.parametrize("later_task", ["Export", "Another feature"])
def test_the_given_file_is_read_though_the_ledger_has_moved_on(later_task):
    protocol = HandoffProtocol("mine.md")
    protocol.write_handoff(document("Export", "Mine"))
    HandoffProtocol("later.md").write_handoff(document(later_task, "Later"))

    options, loaded = protocol.resuming_agent_options(PlainOptions())

    assert loaded.next_steps == ["Mine"]
    assert "1. Mine" in options.system_prompt
    assert "1. Later" not in options.system_prompt


def test_a_file_written_by_hand_is_read_with_the_projects_headings_and_rules(project, handoff, monkeypatch):
    handoff("remember", "--pin", "Never round totals")
    Path(".handoff/config.toml").write_text('[headings]\nnext_steps = ["Hierna"]\n')
    Path("plan.md").write_text("# Export\n## Hierna\n- Quote\n")
    monkeypatch.chdir(project.parent)

    options, loaded = HandoffProtocol("plan.md").resuming_agent_options(PlainOptions(cwd=project))

    assert loaded.next_steps == ["Quote"]
    assert "Never round totals" in options.system_prompt


@pytest.mark.parametrize("path", ["missing.md", ".claude/plan-progress.md"])
def test_a_missing_file_gives_nothing(path):
    HandoffProtocol("other.md").write_handoff(document("Other", "Step"))

    assert HandoffProtocol(path).load_handoff() is None
    assert HandoffProtocol().load_handoff().task == "Other"


@pytest.mark.parametrize("content", [b"", b"\0\xff", b"just some words"])
def test_an_unreadable_file_gives_nothing_and_is_not_recorded(content):
    Ledger().write({"task": "Other"})
    Path("plan.md").write_bytes(content)

    with pytest.warns(UserWarning, match="plan.md"):
        assert HandoffProtocol("plan.md").load_handoff() is None

    assert Ledger().resume().data["task"] == "Other"


def test_options_that_are_no_dataclass_are_copied():
    base = PlainOptions()
    protocol = HandoffProtocol()

    options = protocol.ending_agent_options(base_options=base, task="Export")

    assert options.system_prompt == "Ours.\n\n" + protocol.ending_system_prompt_addendum("Export")
    assert options.allowed_tools[-1].endswith(" write *)")
    assert vars(base) == vars(PlainOptions())
