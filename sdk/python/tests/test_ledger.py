"""The `Ledger` client. sdk/typescript/test/ledger.test.mjs makes the same demands."""

import pickle
import sys
from pathlib import Path

import pytest
from handoff_ledger import DamagedError, IoError, Ledger, RefusedError, UsageError, types

AWKWARD = ["--force", "-", "two\n\n  lines", "[x] ticked", "None", 'it\'s "$HOME" ✓']
# This is more than the system allows in one argument.
LONG = "\n".join(f"line {number} é" for number in range(15_000))

WORKFLOW = """
- name: build
  owner: coder
  output: [work/build.md]
- name: review_gate
  owner: reviewer
  output: [work/review.json]
  checks: [[git, --version]]
"""


def assert_has_keys_of(declared, data):
    assert declared.__required_keys__ <= data.keys()


def test_no_handoff_is_an_answer():
    Ledger(feature="indexed").create_index()

    for ledger in (Ledger(), Ledger(feature="unknown"), Ledger(feature="indexed")):
        assert not ledger.resume()
        assert ledger.resume().data is None
        assert ledger.brief().data is None


def test_a_handoff_arrives_intact_under_the_clients_names(project, monkeypatch):
    ledger = Ledger(project, actor="-coder", session="-s1", feature="export")
    monkeypatch.chdir(project.parent)

    written = ledger.write({"task": "--task", "next_steps": AWKWARD, "notes": LONG})
    resumed = ledger.resume().data

    assert_has_keys_of(types.Receipt, written.data)
    assert_has_keys_of(types.Handoff, resumed)
    assert resumed["hash"] == written.data["hash"]
    assert resumed["next_steps"] == AWKWARD
    assert resumed["notes"] == LONG
    assert [resumed[key] for key in ("actor", "session_id", "feature")] == ["-coder", "-s1", "export"]
    assert ledger.brief().data.startswith("# Handoff: --task")
    assert (project / ".handoff").is_dir()


def test_a_handoff_is_continued():
    ledger = Ledger(feature="export")
    ledger.write({"task": "Export", "next_steps": ["--quote", "Test", "Ship"]})

    continued = ledger.write({}, done=["--quote"], drop=["Ship"])
    ledger.write({"next_steps": ["Document"]}, add=True)
    ledger.write({"status": "blocked"}, update=True)

    assert "moved to Accomplished:\n  --quote" in continued.notes
    assert ledger.resume().data["next_steps"] == ["Test", "Document"]


def test_a_known_feature_keeps_its_task():
    ledger = Ledger(feature="export")
    ledger.write({"task": "Export"})

    ledger.write({"next_steps": ["Quote"]})

    assert ledger.resume().data["task"] == "Export"


def test_warnings_come_with_the_reply():
    Path(".handoff").mkdir()
    Path(".handoff/config.toml").write_text("colour = true\n")

    [warning] = Ledger().write({"task": "Export"}).warnings

    assert "colour" in warning


def test_tickets_are_claimed_until_none_is_ready(handoff):
    handoff("feature", "new", "export", "--title=Export")
    handoff("feature", "new", "fees", "--title=Fees", "--after=export")
    ledger = Ledger()

    assert ledger.ready().ok
    claim = ledger.claim().data

    assert_has_keys_of(types.Claim, claim)
    assert claim["id"] == "export"
    assert not ledger.ready().ok
    assert ledger.ready().data["blocked"][0]["waits_for"] == ["export"]
    assert ledger.claim().data is None


@pytest.mark.parametrize("exit_code", [0, 1, 3])
def test_a_checks_exit_code_is_never_a_fault(exit_code):
    script = f"import sys; print('error: ' + sys.argv[1]); sys.exit({exit_code})"

    check = Ledger().check([sys.executable, "-c", script, "--json"])

    assert check.ok == (exit_code == 0)
    assert check.data["exit_code"] == exit_code
    assert "error: --json" in check.data["output"]


def test_a_check_that_cannot_start_is_a_fault():
    with pytest.raises(RefusedError, match="cannot run"):
        Ledger().check(["./no-such-program"])


def test_a_failure_that_cannot_be_recorded_is_still_an_answer(project, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("HANDOFF_DIR", str(project / "file/store"))

    check = Ledger().check([sys.executable, "-c", "raise SystemExit(5)"])

    assert check.data["exit_code"] == 5
    assert check.data["hash"] is None
    with pytest.raises(IoError):
        Ledger().check([sys.executable, "-c", "pass"])


def test_an_agent_gets_its_part_of_the_index():
    ledger = Ledger(feature="export")
    ledger.create_index(context_files=["user-stories.md", "api.md"])
    ledger.add_output("ArchitectureAnalyzer", "--out.json", {"module": "-csv\n"})

    context = ledger.context_for("StoryMapper")

    assert_has_keys_of(types.AgentContext, context.data)
    assert context.data["contextFiles"] == ["user-stories.md"]
    assert context.data["metadata"] == {"module": "-csv\n"}
    assert "--out.json" in context.warnings[0]


def test_a_role_goes_on_where_it_stopped():
    ledger = Ledger(feature="export")
    assert not ledger.role("analyst", scope="csv").ok

    ledger.write_role("analyst", {"status": "completed", "findings": [*AWKWARD, LONG]}, scope="csv")
    context = ledger.role("analyst", scope="csv")

    assert_has_keys_of(types.RoleContext, context.data)
    assert context.ok
    assert context.data["findings"] == [*AWKWARD, LONG]
    assert not ledger.role("analyst").ok


def test_a_rejection_is_an_answer_and_a_missing_output_a_fault(repository, handoff):
    Path("harness").mkdir()
    Path("harness/workflow.stages.yml").write_text(WORKFLOW)
    handoff("feature", "new", "export", "--title=Export")
    ledger = Ledger(feature=Ledger().claim().data["id"])

    ledger.start_stage("build")
    assert "work/build.md" in ledger.stage_prompt("build").data
    with pytest.raises(RefusedError, match="work/build.md"):
        ledger.finish_stage("build")

    Path("work/build.md").write_text("Built.\n")
    assert ledger.finish_stage("build", commit=False, push=False).ok

    ledger.start_stage("review_gate")
    Path("work/review.json").write_text('{"verdict": "rejected"}')
    outcome = ledger.finish_stage("review_gate")

    assert not outcome.ok
    assert outcome.data["next_stage"] == "build"
    assert_has_keys_of(types.StageOutcome, outcome.data)
    assert_has_keys_of(types.Check, outcome.data["checks"][0])
    assert_has_keys_of(types.Stage, ledger.stages().data[1])


def test_a_violated_return_is_an_answer(repository, handoff):
    ledger = Ledger(feature="export")
    files = {"must_not_touch": ["schema.sql"]}
    dispatch = ledger.dispatch(
        {"agent": "coder", "task": "--fix\nit", "success_criteria": "Green", "files": files}
    ).data
    ledger.claim_dispatch(dispatch["id"])

    Path("schema.sql").write_text("two\n")
    violated = ledger.return_dispatch(dispatch["id"], files=["schema.sql"])
    Path("schema.sql").write_text("one\n")
    returned = ledger.return_dispatch(dispatch["id"], verification=f"--all\n\n{LONG}")
    ledger.verify_dispatch(dispatch["id"], "approved", notes="--fine")

    assert_has_keys_of(types.Dispatch, dispatch)
    assert_has_keys_of(types.DispatchReturn, violated.data)
    assert dispatch["manifest"]["task"] == "--fix\nit"
    assert not violated.ok
    assert violated.data["violations"] == ["schema.sql"]
    assert returned.ok
    assert returned.data["verification"] == f"--all\n\n{LONG}"
    assert "verified" in handoff("dispatch", "list")


def test_a_dispatch_is_cancelled(handoff):
    ledger = Ledger()
    dispatch = ledger.dispatch({"agent": "coder", "task": "Fix", "success_criteria": ["Green"]}).data

    ledger.cancel_dispatch(dispatch["id"], reason="-late")

    assert "cancelled" in handoff("dispatch", "list")


def test_a_refusal_has_its_cause_and_hint():
    with pytest.raises(RefusedError) as raised:
        Ledger(feature="export").context_for("coder")

    error = pickle.loads(pickle.dumps(raised.value))
    assert error.exit_code == 1
    assert error.cause == "feature `export` has no context index"
    assert error.hint == "run `handoff index create export`"


def test_what_cannot_be_asked_is_a_usage_error():
    with pytest.raises(UsageError, match="--verdict"):
        Ledger().verify_dispatch("abcd", "")
    with pytest.raises(UsageError, match="feature"):
        Ledger().create_index()
    with pytest.raises(UsageError, match="cannot pass"):
        Ledger(actor="a\0b").ready()
    with pytest.raises(UsageError, match="too long"):
        Ledger().verify_dispatch("abcd", "approved", notes=LONG * 20)


def test_a_missing_folder_or_binary_is_an_io_error(monkeypatch):
    with pytest.raises(IoError, match="missing"):
        Ledger("missing").write({"task": "Export", "notes": LONG})

    monkeypatch.setenv("HANDOFF_BIN", "./no-such-binary")
    with pytest.raises(IoError, match="HANDOFF_BIN"):
        Ledger().resume()


def test_damage_is_not_taken_for_no_handoff():
    Ledger().write({"task": "Export"})
    [segment] = Path(".handoff/log").rglob("*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"Export", b"Import"))
    # The view would stand in for the damaged event.
    Path(".claude/plan-progress.md").unlink()

    with pytest.raises(DamagedError):
        Ledger(feature="export").resume()
