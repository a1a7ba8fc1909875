"""After `handoff setup`, continuity happens in the real clients."""

import json
import re

import pytest
from clients import Claude, Codex, Gemini, OpenCode, Pi, call
from mock_model import SUB_MARK


def with_a_handoff(project, hosts):
    project.shell(f"handoff setup {hosts}")
    project.shell("handoff write --task Export --next-steps BRIEF_MARK")


@pytest.mark.parametrize("host", [Claude(), Codex(), Gemini(), OpenCode(), Pi()], ids=lambda host: host.name)
def test_the_brief_arrives_and_a_forbidden_write_is_denied(project, host):
    with_a_handoff(project, host.name)
    claim = host.shell(f"handoff dispatch claim {project.dispatch()}")
    host.run(
        project,
        main=[claim, host.write("src/b.txt"), host.write("forbidden/x.txt"), host.mcp("remember", text="MCP_MARK")],
    )
    assert "BRIEF_MARK" in project.sent()[0]
    assert (project.root / "src/b.txt").exists() and not (project.root / "forbidden/x.txt").exists()
    assert "may not write forbidden/x.txt" in project.sent()[-1] and "Claimed " in project.sent()[-1]
    assert len(project.events("access.denied")) == 1 and len(project.events("memory.saved")) == 1
    assert "left no handoff" in project.shell("handoff resume")
    assert project.shell("handoff doctor").startswith("ok")


@pytest.mark.parametrize("host", [Claude(), Codex(), Gemini(), OpenCode(), Pi()], ids=lambda host: host.name)
def test_a_headless_run_returns_the_models_own_answer(project, host):
    project.shell(f"handoff setup {host.name}")
    project.put(".handoff/config.toml", 'hooks.ask_at_stop = "always"')
    answer_file = project.scratch / "answer.txt"
    flags = ["", "-o", answer_file] if host.name == "codex" else []

    host.run(project, *flags, main=[host.write("src/b.txt"), {"text": "OWN_ANSWER"}])

    assert len(project.sent()) == 2
    printed = answer_file if host.name == "codex" else project.scratch / "client.log"
    assert "OWN_ANSWER" in printed.read_text()
    recovered = json.loads(project.shell("handoff resume --json"))["recovered"]
    assert (recovered["last_answer"], recovered["mid_turn"]) == ("OWN_ANSWER", False)


def test_work_begun_in_claude_code_goes_on_in_codex(project):
    def as_the_brief_says(request):
        asked = re.findall(r"handoff write --session-id [\w-]+", json.dumps(request))[-1]
        return Claude().shell(f"{asked} --task Export --next-steps CROSS_MARK")

    project.shell("handoff setup claude codex")
    Claude().run(project, main=[Claude().write("src/b.txt"), as_the_brief_says])
    Codex().run(project, main=[Codex().mcp("write", feature="export", update=True, accomplished=["Carried on"])])
    assert "CROSS_MARK" in project.sent()[0] and "left no handoff" not in project.sent()[0]
    assert len({event["session"] for event in project.events("handoff.written")}) == 2


def assert_is_briefed_again(project):
    last = project.sent()[-1]
    assert "MOCK_SUMMARY" in last and "1. LATER_MARK" in last
    assert "word for word and oldest first\\n- Do the task." in last


def test_the_brief_returns_after_compaction_in_claude_code(project):
    with_a_handoff(project, "claude")
    update = Claude().shell("handoff write --feature export --update --next-steps LATER_MARK")
    Claude().run(
        project,
        "--autocompact",
        "100000",
        main=[update, Claude().shell("ls"), {**Claude().shell("pwd"), "tokens": 150_000}],
    )
    assert_is_briefed_again(project)


def test_the_brief_returns_after_compaction_in_codex(project):
    with_a_handoff(project, "codex")
    update = Codex().shell("handoff write --feature export --update --next-steps LATER_MARK")
    Codex().run(project, "model_auto_compact_token_limit = 50000", main=[{**update, "tokens": 90_000}])
    assert_is_briefed_again(project)


def test_a_subagent_is_bound_by_its_role_and_asked_for_its_context(project):
    with_a_handoff(project, "claude")
    project.put(".claude/agents/coder.md", "---\nname: coder\ndescription: Codes\n---\nCode.\n")
    dispatch = project.dispatch()
    Claude().run(
        project,
        main=[call("Agent", subagent_type="coder", description="Code", prompt=SUB_MARK)],
        sub=[Claude().write("forbidden/x.txt"), Claude().write("src/b.txt")],
    )
    assert (
        f"bound to dispatch {dispatch}" in project.sent("sub")[0]
        and "Save your role context" in project.sent("sub")[-1]
    )
    assert not (project.root / "forbidden/x.txt").exists()


def test_sandboxed_codex_writes_a_handoff_from_a_linked_worktree(project):
    with_a_handoff(project, "codex")
    project.commit()
    project.shell("git worktree add -q ../linked -b linked")
    main, project.root = project.root, project.home / "linked"
    sandbox = "sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }"
    Codex().run(project, sandbox, main=[Codex().shell("handoff write --task Boxed --next-steps BOXED_MARK")])
    assert "kept in the worktree" in project.sent()[-1]
    project.root = main
    assert "BOXED_MARK" in project.shell("handoff resume --feature boxed")
