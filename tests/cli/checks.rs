//! Checks are evidence, and say when they no longer hold.

use serde_json::{Value, json};

use crate::hooks::hook;
use crate::support::{Project, assert_fields, assert_lacks, field_of_each};

fn in_use() -> Project {
    let project = Project::with_git();
    project
        .put("src/a.py", "a\n")
        .put(".gitignore", ".claude/\nbuild/\n")
        .commit("More");
    project.ok("write --task Export");
    project
}

fn latest(project: &Project) -> Value {
    project.json("resume")["checks"][0].take()
}

#[test]
fn the_output_the_input_and_the_exit_code_pass_through() {
    let project = in_use();

    let run = project
        .pipe(
            "check -- sh -c 'cat; seq 100000; echo oops >&2; exit 7'",
            "in\n",
        )
        .exits(7);

    assert!(run.out.starts_with("in\n1\n") && run.out.ends_with("\n100000\n"));
    assert_eq!(run.err, "oops\n");
    assert_fields(
        &latest(&project),
        json!({"exit_code": 7, "stale": false, "seen": false}),
    );
    assert_eq!(project.events().pop().unwrap()["feature"], "export");
    project
        .ok("resume")
        .prints("failed (exit code 7) just now")
        .prints("100000");
    project.run("check -- sh -c 'kill -9 $$'").exits(137);
}

#[test]
fn no_shell_reads_the_command() {
    let project = in_use();

    let run = project
        .ok("check -- echo '$HOME;' '- x' --json '*'")
        .quietly();

    assert_eq!(run.out, "$HOME; - x --json *\n");
    project.run("check -- 'echo hi'").exits(1).says("no shell");
    project
        .run("check -- no-such-program")
        .exits(1)
        .says("nothing was recorded");
    project.run("check --feature unknown -- touch ran").exits(1);
    project.run("check").exits(2);
    assert!(!project.path("ran").exists());
    assert_eq!(project.events().len(), 2);
}

#[test]
fn a_check_holds_while_the_files_are_as_they_were() {
    let project = in_use();
    project.put("src/a.py", "b\n");
    project.ok("check -- true");
    let changed = || {
        let check = latest(&project);
        assert_eq!(check["stale"], check["changed"] != json!([]));
        check["changed"].clone()
    };

    project.put("build/out", "ignored").commit("The same files");
    project.ok("write --add --accomplished Something --md-path NOTES.md");
    assert_eq!(changed(), json!([]));
    project
        .ok("resume")
        .prints("`true` passed just now; no file has changed since.");

    project.put("src/a.py", "c\n");
    project
        .ok("resume")
        .prints("`true` passed just now; src/a.py has changed since.");
    project.put("new.py", "").remove("README.md");
    assert_eq!(changed(), json!(["README.md", "new.py", "src/a.py"]));

    project.git("checkout -q .");
    project.remove("new.py");
    assert_eq!(changed(), json!([]));

    let unchecked = &project.json("resume --no-check")["checks"][0];
    assert_fields(unchecked, json!({"stale": true, "compared": false}));
}

#[test]
fn a_report_that_it_writes_leaves_it_fresh_and_a_source_that_changes_meanwhile_does_not() {
    let project = in_use();

    for _ in 0..2 {
        project.ok("check -- sh -c 'echo $$ > junit.xml'");
        assert_fields(
            &latest(&project),
            json!({"stale": false, "by_products": ["junit.xml"]}),
        );
    }

    project.ok("check -- sh -c 'echo more >> src/a.py'");
    assert_fields(
        &latest(&project),
        json!({"stale": true, "changed": ["src/a.py"]}),
    );
}

#[test]
fn the_latest_result_of_each_command_is_given() {
    let project = in_use();
    project.run("check -- false").exits(1);
    for _ in 0..65 {
        project.run("check -- test -e flag").exits(1);
    }
    project.put("flag", "");
    project.ok("check -- test -e flag");
    project.at("src").run("check -- test -e flag").exits(1);

    let checks = project.json("resume")["checks"].take();

    assert_eq!(
        field_of_each(&checks, "command"),
        ["cd src && test -e flag", "test -e flag", "false"]
    );
    assert_eq!(checks[1]["exit_code"], 0);
}

#[test]
fn with_many_untracked_files_or_no_git_a_check_still_goes_stale() {
    let crowded = in_use();
    for number in 0..600 {
        crowded.put(&format!("data/{number}"), "x");
    }
    let plain = Project::new();
    plain.ok("write --task Export");

    for project in [crowded, plain] {
        project.put("data/0", "x");
        project.ok("check -- true");
        assert!(project.events().pop().unwrap().to_string().len() < 2000);
        assert_eq!(latest(&project)["stale"], false);

        project.put("data/0", "y");
        assert_fields(&latest(&project), json!({"stale": true, "compared": true}));
    }
}

#[test]
fn a_check_on_a_commit_that_this_clone_lacks_has_not_passed() {
    let project = in_use();
    project.ok("check -- true");
    project.ok("sync --dir ../remote");
    let other = project.at("../other");
    other.git("init -q -b main");
    other.put("README.md", "Another.").commit("Start");

    other.ok("sync --dir ../remote");

    assert_fields(&latest(&other), json!({"stale": true, "compared": false}));
    other
        .ok("resume")
        .prints("not known whether files have changed");
}

#[test]
fn secrets_stay_out_of_a_check_and_it_can_be_redacted() {
    let project = in_use();

    project.ok("check -- env DB_PASSWORD=swordfish sh -c 'echo API_KEY=$DB_PASSWORD' --token swordfish").prints("swordfish");
    project.ok("check -- echo Jane Roe");
    project.ok("redact --text 'Jane Roe'");

    for secret in ["swordfish", "Jane"] {
        assert_lacks(&project.text_below(".handoff"), secret);
    }
    assert_eq!(
        project.json("resume")["checks"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_server_that_it_leaves_running_does_not_hold_it_up() {
    let project = in_use();

    project.ok("check -- sh -c '(while [ ! -e build/stop ] && [ -d src ]; do sleep 0.1; done) & echo started'").prints("started");

    project.put("build/stop", "");
}

#[test]
fn a_pass_that_cannot_be_recorded_is_no_success() {
    let project = in_use().with_env("HANDOFF_TEST_LOCK_WAIT_MS", 50);
    let lock = std::fs::File::open(project.path(".handoff/log/lock")).unwrap();
    lock.lock().unwrap();

    project.run("check -- true").exits(4).says("not recorded");
    project
        .run("check -- sh -c 'exit 9'")
        .exits(9)
        .says("not recorded");
}

#[test]
fn tests_that_a_hook_saw_are_shown_as_seen_and_go_stale_too() {
    let project = in_use();
    let saw = |command: &str, response: Value| {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response});
        hook(&project, "PostToolUse", call);
    };
    saw("pytest -q", json!({"stdout": "3 passed"}));
    saw("cargo test 2>&1 | tail -3", json!({"stdout": "FAILED"}));
    saw("npm test", json!({"stdout": "", "backgroundTaskId": "b1"}));
    saw("pip install pytest", json!({"stdout": ""}));

    let checks = project.json("resume")["checks"].take();
    assert_eq!(field_of_each(&checks, "command"), ["pytest -q"]);
    assert_fields(
        &checks[0],
        json!({"seen": true, "stale": false, "hash": null}),
    );
    assert_eq!(project.events().len(), 1);

    project.put("src/a.py", "b\n").commit("Change");
    project
        .ok("resume")
        .prints("`pytest -q` passed just now (seen); src/a.py has changed since.");
}

#[test]
fn a_seen_check_goes_stale_when_work_is_taken_away_and_knows_its_folder() {
    for take_away in ["stash -q", "clean -qf src"] {
        let project = in_use();
        project
            .put("src/a.py", "fixed\n")
            .put("src/helper.py", "new\n");
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}});
        hook(&project.at("src"), "PreToolUse", call.clone());
        call["tool_response"] = json!({"stdout": "3 passed"});
        hook(&project.at("src"), "PostToolUse", call);
        assert_fields(
            &latest(&project),
            json!({"command": "cd src && pytest", "stale": false}),
        );

        project.git(take_away);

        assert_eq!(latest(&project)["changed"].as_array().unwrap().len(), 1);
    }
}
