//! What a stage's agent is told, and what it may read and ask.

use serde_json::json;

use super::{on, run, started, with_settings};
use crate::dispatch::{NEW, dispatch};
use crate::hooks::hook;
use crate::support::{Project, Run, assert_contains};

fn read(project: &Project, path: &str) -> Run {
    let call = json!({"tool_name": "Read", "tool_input": {"file_path": path}});
    hook(project, "PreToolUse", call)
}

#[test]
fn prompts_carry_the_features_decisions_dead_ends_and_checks() {
    let project = started();
    project.ok(
        "write --feature F --task First --decisions 'Amounts in cents' \
         --failed-approaches 'Floats round wrongly'",
    );
    project.ok("check --feature F -- sh test.sh");

    for prompt in ["stage prompt build", &format!("{NEW} --feature F")] {
        project
            .ok(prompt)
            .prints("Amounts in cents")
            .prints("Floats round wrongly")
            .prints("`sh test.sh` passed");
    }
}

#[test]
fn a_review_is_told_the_changed_files_and_the_verdicts_on_dispatches() {
    let project = started();
    let id = dispatch(&project, "--feature F --must-read src/b.py");
    project.put("src/b.py", "b = 2\n");
    project.ok(&format!("dispatch return {id} --files src/b.py"));
    project.ok(&format!("dispatch verify {id} --verdict approved"));

    run(&on(&project, "build", "echo new > src/new.py"), "").exits(0);

    let prompt = project.read("../prompt-qa_gate");
    for fact in ["src/b.py", "src/new.py", &id, "approved"] {
        assert_contains(&prompt, fact);
    }
}

#[test]
fn a_question_blocks_its_stage_until_it_is_answered() {
    let project = started();
    let asks = r#""$HANDOFF" stage block build --question 'Which currency?'"#;
    run(&on(&project, "build", asks), "").exits(1);

    project.ok("status").prints("Which currency?");
    run(&project, "").exits(1).says("Which currency?");

    let blocked = &project.ok("log --json --type stage.blocked").json_lines()[0];
    let id = &blocked["hash"].as_str().unwrap()[..8];
    project.ok(&format!("answer {id}-q1 'Swiss francs'"));

    run(&project, "").exits(0);
    assert_contains(&project.read("../prompt-build"), "Swiss francs");
}

#[test]
fn a_read_outside_the_inputs_is_recorded_once() {
    let project = started();
    project.ok("stage start build --session-id s1");

    for path in ["README.md", "test.sh", "test.sh", "work/F/build.md"] {
        read(&project, path).omits("deny");
    }

    let noted = project.ok("log --json --type read.noted").json_lines();
    assert_eq!(noted.len(), 1);
    assert_eq!(noted[0]["body"]["path"], "test.sh");
}

#[test]
fn strict_reads_deny_it_and_say_how_to_ask() {
    let project = with_settings("strict_reads: true");
    project.ok("feature start F");
    project.ok("stage start build --session-id s1");

    read(&project, "README.md").omits("deny");
    read(&project, "test.sh")
        .prints("deny")
        .prints("--needs test.sh");

    project.ok("stage block build --needs test.sh");
    project.ok("stage start build --session-id s1");
    read(&project, "test.sh").omits("deny");
}
