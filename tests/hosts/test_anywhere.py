"""Set up once, the real clients work in subfolders, submodules and worktrees."""

import json
import shutil
from pathlib import Path

import pytest
from clients import Claude, Codex, Copilot, Gemini, OpenCode, Pi, call

REPOSITORY = Path(__file__).resolve().parents[2]
BRIEF = "handoff write --task Export --next-steps BRIEF_MARK"


def name_of(host):
    return host.name


def start_in_a_subfolder(project):
    top, project.root = project.root, project.root / "src"
    return top


def keep_codex_config(project, host):
    if host.name == "codex":
        host.tables = (project.home / ".codex/config.toml").read_text()


def install_plugin(project, host):
    # A copy, since a client may take all of the folder, and the checkout holds its builds.
    source = project.scratch / "marketplace"
    for folder in (".claude-plugin", ".agents", "plugins"):
        shutil.copytree(REPOSITORY / folder, source / folder)

    if host.name == "gemini":
        project.put(project.home / ".gemini/trustedFolders.json", {str(project.scratch): "TRUST_FOLDER"})
        project.shell(f"{host.program} extensions install {source}/plugins/gemini --consent")
        return

    (project.home / f".{host.name}").mkdir(exist_ok=True)
    project.shell(f"{host.program} plugin marketplace add {source}")
    project.shell(f"{host.program} plugin {'add' if host.name == 'codex' else 'install'} handoff@handoff-ledger")
    host.has_plugins = True
    keep_codex_config(project, host)


@pytest.mark.parametrize("host", [Claude(), Codex(), Gemini(), OpenCode(), Pi(), Copilot()], ids=name_of)
def test_the_brief_arrives_in_a_subfolder_after_one_set_up_for_all_projects(project, host):
    project.shell(f"handoff setup --user {host.name}")
    keep_codex_config(project, host)
    project.shell(BRIEF)
    start_in_a_subfolder(project)

    host.run(project, main=[host.mcp("remember", text="MCP_MARK")])

    assert "BRIEF_MARK" in project.sent()[0]
    assert len(project.events("memory.saved")) == 1


@pytest.mark.parametrize("host", [Claude(), Codex(), Gemini()], ids=name_of)
def test_the_brief_arrives_in_a_subfolder_through_the_plugin(project, host):
    install_plugin(project, host)
    project.shell(BRIEF)
    start_in_a_subfolder(project)

    host.run(project, main=[])

    assert "BRIEF_MARK" in project.sent()[0]


def test_the_brief_arrives_once_through_three_kinds_of_set_up(project):
    install_plugin(project, Claude())
    for command in ("handoff setup --user claude", "handoff setup claude", BRIEF):
        project.shell(command)

    Claude().run(project, main=[])

    assert project.sent()[0].count("BRIEF_MARK") == 1


def test_a_first_edit_starts_the_ledger_and_its_request_is_recovered(project):
    project.shell("handoff setup --user claude")

    Claude().run(project, main=[Claude().write("src/b.txt")])

    assert project.shell("git status --porcelain") == "?? src/b.txt\n"
    recovered = json.loads(project.shell("handoff resume --json"))["recovered"]
    assert (recovered["requests"], recovered["paths"]) == ([project.prompt], ["src/b.txt"])


def test_a_forbidden_write_is_denied_after_a_cd_into_a_submodule(project):
    project.shell(f"git clone -q . {project.home}/library")
    project.shell("git -c protocol.file.allow=always submodule add -q ../library vendor/lib")
    project.shell("handoff setup claude")
    host = Claude()
    claim = host.shell(f"handoff dispatch claim {project.dispatch()}")
    forbidden = project.root / "forbidden/x.txt"

    host.run(project, main=[claim, host.shell("cd vendor/lib"), host.write("own.txt"), host.write(str(forbidden))])

    assert (project.root / "vendor/lib/own.txt").exists() and not forbidden.exists()
    assert "may not write forbidden/x.txt" in project.sent()[-1]


def test_an_mcp_write_lands_on_the_branch_of_the_worktree_that_was_entered(project):
    project.shell("handoff setup claude")
    project.commit()
    host = Claude()
    enter = [call("ToolSearch", query="select:EnterWorktree", max_results=1), call("EnterWorktree", name="f")]

    host.run(project, main=[*enter, host.mcp("write", task="Module"), host.shell("handoff remember SHELL_MARK")])

    [written], [remembered] = project.events("handoff.written"), project.events("memory.saved")
    assert written["branch"] == "worktree-f"
    assert written["session"] == remembered["session"]


@pytest.mark.parametrize("wired", ["claude", "claude copilot"])
def test_copilot_resumes_what_claude_code_left(project, wired):
    project.shell(f"handoff setup {wired}")
    project.prompt = "REQUEST_MARK"
    Claude().run(project, main=[Claude().write("src/b.txt")])

    project.prompt = "continue"
    claim = Copilot().shell(f"handoff dispatch claim {project.dispatch()}")
    Copilot().run(project, main=[claim, Copilot().write(str(project.root / "forbidden/x.txt"))])

    assert "REQUEST_MARK" in project.sent()[0] and project.sent()[0].count("# Recovered") == 1
    assert "may not write forbidden/x.txt" in project.sent()[-1]
    assert not (project.root / "forbidden/x.txt").exists()
