"""A real client is cut off, another is started, and its first request must hold what the first one knew."""

import json
import re
import signal
import time

import pytest
from clients import Claude, Codex, Gemini, OpenCode, Pi

HOSTS = [Claude(), Codex(), Gemini(), OpenCode(), Pi()]
CAUSES = ["limit", "SIGHUP", "SIGKILL"]
MOMENTS = ["first edit", "failing command", "written handoff"]

SECRET = "swordfish42"
GOAL = "Make the CSV export quote commas."
CONSTRAINT = "Do not add a dependency."
TODOS = [("Quote the fields", "completed"), ("Test a name with a comma", "in_progress"), ("Update the docs", "pending")]
TEST = f"sh test.sh DB_PASSWORD={SECRET}"
FAILURE = "FAILED test_commas: expected 3 columns, got 4"
NARRATION = "The writer is where the commas get lost."
NEXT_STEP = "Ask about semicolons"

# What the brief says of each ending.
ENDINGS = {"usage_limit": "hit a usage limit", "exit": "was then closed", "killed": "killed or lost its terminal"}


def prepare(project, *hosts):
    project.put("test.sh", f"echo '{FAILURE}'; echo \"using $1\"; exit 3\n")
    project.put("generate.sh", "echo columns > src/generated.txt\n")
    project.shell(f"handoff setup {' '.join(host.name for host in hosts)}")
    project.commit()
    project.prompt = f"{GOAL} {CONSTRAINT} The staging api_key: {SECRET}"


def work_until(moment, host):
    """The model's steps, the files that they change and the facts that they plant."""
    steps = []
    facts = [GOAL, CONSTRAINT]
    if hasattr(host, "plan"):
        steps += host.plan(TODOS)
        facts += [f"({status}) {text}" for text, status in TODOS]
    if moment == "written handoff":
        steps += [host.write("src/before.py"), host.shell(f"handoff write --task Export --next-steps '{NEXT_STEP}'")]
        facts.append(NEXT_STEP)

    steps.append({**host.write("src/export.py"), "say": NARRATION})
    paths = ["src/export.py"]
    facts.append(NARRATION)
    if moment != "first edit":
        steps += [host.shell("sh generate.sh"), host.shell(TEST)]
        paths.append("src/generated.txt")
        facts += ["sh test.sh", "exit code 3", FAILURE]
    return steps, paths, facts + paths


def true_endings(host, cause):
    if cause == "SIGKILL":
        return ["killed"]
    if cause == "SIGHUP":
        # Some hosts have time to say that they are ending.
        return ["killed", "exit"]
    # Gemini CLI tells neither a hook nor its transcript of a limit.
    return ["exit"] if host.name == "gemini" else ["usage_limit"]


def cut_off(project, host, cause, steps):
    last = [host.limit] * 20 if cause == "limit" else [project.signal_client(getattr(signal, cause))]
    project.is_cut_off = True
    host.run(project, main=steps + last)
    project.is_cut_off = False


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def brief_given_to(project, host):
    project.prompt = "continue"
    host.run(project, main=[{"text": "Done."}])

    request = json.loads(project.sent()[0])
    assert SECRET not in project.sent()[0]
    found = re.search(r"# (Recovered|Handoff): .*handoff write[^\n]*", "\0".join(strings_in(request)), re.DOTALL)
    return found[0].split("\0")[0]


def wait_until_it_is_gone(project):
    """A client's inner process may outlive the one that we started by a moment."""
    for _ in range(100):
        recovered = json.loads(project.shell("handoff resume --json"))["recovered"]
        if recovered["ended_by"] != "running":
            break
        time.sleep(0.1)
    return recovered


def assert_nothing_is_false(recovered, host, cause, moment, paths):
    commands = {command["command"]: command["exit_code"] for command in recovered["commands"]}
    ran = {} if moment == "first edit" else {"sh generate.sh": 0, "sh test.sh DB_PASSWORD=[masked]": 3}

    assert recovered["host"] == host.name and recovered["ended_by"] in true_endings(host, cause)
    assert recovered["paths"] == paths and commands == ran
    assert len(recovered["requests"]) == 1 and recovered["last_answer"] in (NARRATION, None)


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
def test_the_next_host_is_told(project, record_property, host, cause, moment):
    others = [other for other in HOSTS if other is not host]
    heir = others[(CAUSES.index(cause) * len(MOMENTS) + MOMENTS.index(moment)) % len(others)]
    prepare(project, host, heir)
    steps, paths, facts = work_until(moment, host)

    cut_off(project, host, cause, steps)
    recovered = wait_until_it_is_gone(project)
    brief = brief_given_to(project, heir)

    facts += [ENDINGS[recovered["ended_by"]], recovered["transcript"]]
    missing = [fact for fact in facts if fact not in brief]
    found = f"{len(facts) - len(missing)} of {len(facts)}"
    record_property("cut off", f"{host.name}, {cause}, {moment}, to {heir.name}: {found}, {len(brief.encode())} bytes")

    assert_nothing_is_false(recovered, host, cause, moment, paths)
    if (host.name, cause) == ("claude", "SIGKILL"):
        # No hook has what the model says between calls, and the transcript is written a moment late.
        missing = [fact for fact in missing if fact != NARRATION]
    assert missing == [] and len(brief.encode()) < 3000, brief
    assert SECRET not in "".join(file.read_text() for file in (project.root / ".handoff/trails").iterdir())


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
def test_a_session_from_before_the_install_is_imported(project, host):
    prepare(project, host)
    project.shell("handoff uninstall")
    project.commit()
    steps, paths, facts = work_until("failing command", host)
    cut_off(project, host, "limit", steps)

    project.shell("handoff import --sessions")

    recovered = json.loads(project.shell("handoff resume --json"))["recovered"]
    brief = project.shell("handoff resume")
    assert [fact for fact in facts if fact not in brief] == [] and SECRET not in brief
    assert recovered["paths"] == paths


@pytest.mark.parametrize(("host", "path"), [(Claude(), ".claude/settings.json"), (Codex(), ".codex/hooks.json")])
def test_the_hooks_of_the_first_release_are_enough(project, host, path):
    prepare(project, host)
    settings = json.loads((project.root / path).read_text())
    for event in ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "StopFailure", "PostCompact"]:
        settings["hooks"].pop(event, None)
    project.put(path, settings)
    project.commit()
    steps, paths, facts = work_until("failing command", host)

    cut_off(project, host, "limit", steps)

    assert_nothing_is_false(wait_until_it_is_gone(project), host, "limit", "failing command", paths)
    brief = brief_given_to(project, host)
    assert [fact for fact in facts if fact not in brief] == []
