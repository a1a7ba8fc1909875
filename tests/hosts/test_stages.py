"""As a stage's runner, a real client can run the project's tests with no permission but the workflow's."""

import json

import pytest
from clients import HOSTS, Claude, Codex, Gemini, OpenCode, Pi

WORKFLOW = """
- name: build
  owner: coder
  allow: [[sh, test.sh]]
  checks: [[test, -s, src/a.txt]]
  output: work/build.md
"""


@pytest.mark.parametrize("is_set_up", [False, True], ids=["bare", "set-up"])
@pytest.mark.parametrize("host", [Claude(), Gemini()], ids=lambda host: host.name)
def test_a_stage_runs_what_is_allowed_and_nothing_else(project, host, is_set_up):
    project.put("harness/workflow.stages.yml", WORKFLOW)
    project.put("test.sh", 'echo "$((6 * 7)) tests passed $1"')
    project.put("deploy.sh", "touch deployed")
    if is_set_up:
        project.shell(f"handoff setup {host.name}")
    project.commit()
    project.shell("handoff feature new F")
    project.shell("handoff feature start F")

    steps = [
        host.shell("sh test.sh"),
        host.shell("sh test.sh quickly"),
        host.shell("sh deploy.sh"),
        host.write("work/build.md"),
    ]
    host.log_in(project, project.serve(main=steps))
    project.env["PATH"] = f"{host.program.parent}:{project.env['PATH']}"
    project.client("handoff", "stage", "run", "build", "--runner", host.name)

    assert "42 tests passed" in project.sent()[1]
    assert "42 tests passed quickly" in project.sent()[2]
    assert not (project.root / "deployed").exists()
    assert json.loads(project.shell("handoff stage list --json"))[0]["state"] == "finished"
    assert len(project.events("check.ran")) == 1


@pytest.mark.parametrize("host", [Claude(), Codex(), Gemini(), OpenCode(), Pi()], ids=lambda host: host.name)
def test_a_runner_started_in_a_subfolder_gets_its_whole_prompt_at_the_top(project, host):
    project.put("harness/workflow.stages.yml", "- {name: build, owner: coder, output: work/build.md}\n")
    project.commit()
    project.shell("handoff feature new F --title 'Quote the commas'")
    project.shell("handoff feature start F")

    host.log_in(project, project.serve(main=[host.write("work/build.md")]))
    # Pi needs a newer Node.js than the machine's.
    project.env["PATH"] = f"{host.program.parent}:{HOSTS / 'node22/bin'}:{project.env['PATH']}"
    project.client("sh", "-c", f"cd harness && handoff stage run build --runner {host.name}")

    assert "Quote the commas" in project.sent()[0]
    assert "handoff stage block" in project.sent()[0]
    assert json.loads(project.shell("handoff stage list --json"))[0]["state"] == "finished"
