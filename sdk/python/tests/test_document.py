"""`HandoffDocument`, and its way to Markdown and back."""

import dataclasses
from pathlib import Path

import pytest
from handoff_ledger import HandoffDocument, HandoffProtocol, Ledger, SearchHints

INVOICES = HandoffDocument(
    "night-1",
    "2026-02-03T04:05:06Z",
    "Export invoices: as CSV",
    "blocked",
    accomplished=["--quote is parsed", "Two\nlines"],
    next_steps=["## No heading", "Проверить итоги"],
    search_hints=SearchHints(["src/csv.py — the writer"], ["src/"], [r"^def \w+\("], ["Writer"]),
    open_questions=["Which separator?"],
    notes="First.\n\n# Second",
    feature="export",
    decisions=["Keep cents"],
)


def test_only_three_fields_are_needed():
    document = HandoffDocument("s", "2026-02-03T04:05:06Z", "Export")

    assert document.status == "in_progress"
    assert document.search_hints == SearchHints()
    assert document.next_steps == []


def test_a_document_comes_back_from_its_markdown():
    markdown = INVOICES.to_markdown()

    assert "## Next Steps" in markdown
    assert HandoffDocument.from_markdown(markdown) == INVOICES


def test_a_blank_handoff_comes_back_too():
    blank = HandoffProtocol.blank_handoff(task="Export")

    read = HandoffDocument.from_markdown(blank.to_markdown())

    assert read.task == "Export"
    assert read.session_id == "unknown"
    assert read.timestamp[:19] == blank.timestamp[:19]


def test_converting_leaves_the_callers_store_and_feature_alone(project, monkeypatch):
    monkeypatch.setenv("HANDOFF_DIR", str(project / "store"))
    monkeypatch.setenv("HANDOFF_FEATURE", "other")
    monkeypatch.setenv("HANDOFF_ACTOR", "bystander")

    read = HandoffDocument.from_markdown(INVOICES.to_markdown())
    brief = HandoffProtocol().resuming_system_prompt_addendum(read)

    assert read.feature == "export"
    assert "bystander" not in brief
    assert list(project.iterdir()) == []


def test_a_view_that_the_ledger_knows_is_still_read():
    Ledger().write({"task": "Export", "next_steps": ["Quote"]})

    read = HandoffDocument.from_markdown(Path(".claude/plan-progress.md").read_text())

    assert read.next_steps == ["Quote"]


@pytest.mark.parametrize("text", ["", " \n", "\0\1", "just some words"])
def test_a_text_that_is_no_handoff_is_a_value_error(text):
    with pytest.raises(ValueError, match="empty|binary|no part"):
        HandoffDocument.from_markdown(text)


def test_the_brief_is_of_the_document_that_is_given():
    protocol = HandoffProtocol()
    protocol.write_handoff(INVOICES)
    changed = dataclasses.replace(protocol.load_handoff(), next_steps=["Only in memory"])

    brief = protocol.resuming_system_prompt_addendum(changed)

    assert "1. Only in memory" in brief
    assert protocol.load_handoff().next_steps == INVOICES.next_steps
