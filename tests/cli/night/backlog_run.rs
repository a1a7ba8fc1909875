//! `workflow run --all`

use serde_json::json;

use super::{assert_nothing_was_pushed, on, pending, run};
use crate::support::{assert_contains, assert_fields, field_of_each};
use crate::workflow::WORKFLOW;

const BUILD: &str = r#"
file=src/$HANDOFF_FEATURE.py
case $HANDOFF_FEATURE in
    second-try) if [ -e "$file" ]; then echo fine; else echo bug; fi > ../text; mv ../text "$file" ;;
    hopeless) echo bug >> "$file" ;;
    crashes) echo half > "$file"; git add src; git commit -qm Half src; echo "out of credit"; exit 1 ;;
    hangs) echo half > "$file"; sleep 600 ;;
    asks) "$HANDOFF" stage block build --question 'Which currency?' ;;
    *) echo fine > "$file" ;;
esac
"#;

#[test]
fn a_night_tells_each_outcome_apart_and_pushes_only_what_passed() {
    let project = on(&pending(), "build", BUILD);
    for feature in [
        "second-try",
        "hopeless",
        "crashes",
        "hangs",
        "asks",
        "dependant --after crashes",
        "last --after second-try",
    ] {
        project.ok(&format!("feature new {feature}"));
    }

    let night = run(&project, "--all --retries 1 --timeout 3s --json")
        .exits(1)
        .json();

    let expected = [
        json!({"id": "F", "outcome": "done", "retries": 0, "pushed_to": "origin"}),
        json!({"id": "second-try", "outcome": "done", "retries": 1}),
        json!({"id": "hopeless", "outcome": "rejected", "retries": 1, "stage": "qa_gate"}),
        json!({"id": "crashes", "outcome": "failed", "output": "out of credit"}),
        json!({"id": "hangs", "outcome": "timed_out", "stage": "build"}),
        json!({"id": "asks", "outcome": "blocked"}),
        json!({"id": "last", "outcome": "done"}),
        json!({"id": "dependant", "outcome": "skipped", "waits_for": ["crashes"]}),
    ];
    assert_eq!(night["features"].as_array().unwrap().len(), expected.len());
    for (index, fields) in expected.into_iter().enumerate() {
        assert_fields(&night["features"][index], fields);
    }

    let shipped = project.git("ls-tree --name-only origin/main:src");
    assert_eq!(shipped, "F.py\na.py\nb.py\nc.py\nlast.py\nsecond-try.py\n");
    assert_eq!(project.git("status --porcelain src"), "");

    project
        .ok("resume --feature crashes")
        .prints("out of credit");
    project
        .ok("ready --claim")
        .prints("it was parked (rejected)")
        .prints("a test failed");

    let back = night["features"][3]["leftovers"].as_str().unwrap();
    project.git(back.strip_prefix("git ").unwrap());
    assert_eq!(project.read("src/crashes.py"), "half\n");
}

#[test]
fn a_runner_that_cannot_start_ends_the_night_and_parks_nothing() {
    let project = pending();
    project.ok("feature new G");

    let night = project
        .run("workflow run --all --json -- no-such-program")
        .exits(1)
        .json();

    assert_contains(&night["stopped"].to_string(), "no-such-program");
    let ready = project.json("ready");
    assert_eq!(field_of_each(&ready["ready"], "id"), ["G"]);
}

#[test]
fn no_push_holds_for_the_whole_night() {
    let project = on(&pending(), "build", BUILD);
    project.ok("feature new G");

    run(&project, "--all --no-push").exits(0).prints("2 done");

    assert_nothing_was_pushed(&project);
    assert_eq!(project.git("log -2 --format=%s"), "G: G\nF: First\n");
}

#[test]
fn a_commit_that_was_rejected_is_not_pushed_beneath_its_rework() {
    let build = "if grep -q bug src/a.py; then echo fine; else echo bug; fi > ../text
        mv ../text src/a.py; git commit -qm \"It is $(cat src/a.py)\" src";
    let project = on(&pending(), "build", build);

    run(&project, "--all")
        .exits(0)
        .says("refs/handoff/rejected/");

    let subjects = project.git("log -3 --format=%s origin/main");
    assert_eq!(subjects, "F: First\nIt is fine\nAdd the workflow\n");
    assert_contains(&project.git("log --all --format=%s"), "It is bug");
}

#[test]
fn the_commit_of_a_try_that_was_killed_goes_aside_with_the_rest() {
    let project = pending();
    project.ok("feature new G");
    let killed = "echo bug > src/a.py; git commit -qm Hack src; kill -9 $PPID";
    run(&on(&project, "build", killed), "--all");

    let fails = r#"[ "$HANDOFF_FEATURE" = G ]"#;
    run(&on(&project, "build", fails), "--all")
        .exits(1)
        .prints("1 done, 1 failed");

    let subjects = project.git("log -2 --format=%s origin/main");
    assert_eq!(subjects, "G: G\nAdd the workflow\n");
}

#[test]
fn a_file_that_a_stage_asked_for_is_its_input_the_next_night() {
    let asks =
        r#"grep -q src/b.py ../prompt-build || "$HANDOFF" stage block build --needs src/b.py"#;
    let project = on(&pending(), "build", asks);

    run(&project, "--all").exits(1).prints("1 blocked");
    run(&project, "--all").exits(0).prints("1 done");
}

#[test]
fn a_check_whose_program_is_missing_ends_the_night_at_once() {
    let project = pending();
    project
        .edit(WORKFLOW, "[sh, test.sh]", "[no-such-program]")
        .commit("Check");
    project.ok("feature new G");

    run(&project, "--all").exits(1).says("install that program");

    assert_eq!(
        project.ok("log --json --type check.ran").json_lines().len(),
        1
    );
}

#[test]
fn an_agent_that_switches_branch_ends_the_night() {
    let project = on(&pending(), "build", "git switch -qc mine");
    project.ok("feature new G");

    run(&project, "--all")
        .exits(1)
        .says("switched from main to mine");

    assert_eq!(field_of_each(&project.json("ready")["ready"], "id"), ["G"]);
}
