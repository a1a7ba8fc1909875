//! `status` lists all that waits, whole and newest first, and the report takes its list from there.

use serde_json::{Value, json};

use crate::support::{Project, assert_contains, assert_lacks, field_of_each};

fn messages(project: &Project) -> Vec<String> {
    field_of_each(&project.json("status")["attention"], "message")
}

/// The data of the report's page.
fn data_of_report(project: &Project, flags: &str) -> Value {
    let page = project.ok(&format!("report -o - {flags}")).out;
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    let (data, _) = rest.split_once("</script>").unwrap();
    serde_json::from_str(data).unwrap()
}

#[test]
fn every_question_is_listed_whole_and_newest_first_unless_its_feature_was_given_up() {
    let project = Project::new();
    for number in 0..25 {
        project.ok(&format!(
            "write --feature f{number} --task T --open-questions 'Why {number}?'"
        ));
    }
    let long = "Praise. ".repeat(80) + "May it go?";
    project.ok(&format!(
        "write --feature done --task T --status done --open-questions '{long}'"
    ));
    project.ok("feature abandon f3");

    let found = messages(&project);
    assert_eq!(found.len(), 25);
    assert_eq!(found[0], format!("done: a handoff asks: {long}"));
    assert_eq!(found[24], "f0: a handoff asks: Why 0?");
    project.ok("status").prints("May it go?").omits("Why 3?");
}

#[test]
fn a_blocked_feature_is_listed_with_its_blocker_however_long_it_has_been_quiet() {
    let project = Project::new();
    project.ok("write --feature old --task T --status blocked --blockers 'No key for the bucket'");
    project.ok("write --feature slowed --task T --blockers 'The vendor is late'");
    for number in 0..25 {
        project.ok(&format!("write --feature f{number} --task T"));
    }

    let expected = [
        "slowed: its handoff names a blocker: The vendor is late",
        "old: its handoff says that it is blocked: No key for the bucket",
    ];
    assert_eq!(messages(&project), expected);

    let data = data_of_report(&project, "--since 2999-01-01");
    assert_eq!(data["events"], json!([]));
    assert_eq!(field_of_each(&data["attention"], "message"), expected);
    assert_eq!(data["board"].as_array().unwrap().len(), 27);

    project.ok("write --feature old --task T");
    project.ok("feature close slowed");
    assert_eq!(messages(&project), [""; 0]);
}

#[test]
fn a_check_waits_while_it_has_failed_or_is_stale_and_its_command_settles_it() {
    let project = Project::with_git();
    project.put(".gitignore", ".claude/\n").commit("Ignore");
    project.ok("write --feature export --task T");
    project.run("check -- git grep -q fixed").exits(1);

    let failed = project.json("status")["attention"][0].take();
    assert_eq!(
        failed["message"],
        "export: `git grep -q fixed` failed with exit code 1"
    );

    project.append("README.md", "fixed\n");
    project.ok(failed["fix"]
        .as_str()
        .unwrap()
        .trim_start_matches("handoff"));
    assert_eq!(messages(&project), [""; 0]);

    project.append("README.md", "more\n");
    let stale = "export: `git grep -q fixed` passed, but is stale; README.md changed since";
    assert_eq!(messages(&project), [stale]);

    project.ok("feature close export");
    assert_eq!(messages(&project), [""; 0]);
}

#[test]
fn a_rejection_is_told_to_its_last_point_and_in_words() {
    let project = crate::stages::built();
    let verdict = json!({
        "verdict": "rejected",
        "summary": "The design is clean and well tested. ".repeat(15),
        "issues": [{"file": "src/app.py", "problem": "It divides by zero"}],
    });
    project.ok("stage start review_gate");
    project.put("work/artifacts/F-1/reviewer.json", verdict.to_string());
    project.run("stage finish review_gate").exits(1);

    let point = "file: src/app.py, problem: It divides by zero";
    assert_contains(&messages(&project)[0], point);
    assert_lacks(&messages(&project)[0], "{");

    let data = data_of_report(&project, "");
    let rejection = data["events"].as_array().unwrap().last().unwrap();
    let last_reason = rejection["details"][0]["items"][1].as_u64().unwrap();
    assert_eq!(data["texts"][last_reason as usize], point);
}

#[cfg(unix)]
#[test]
fn a_session_that_was_cut_off_in_any_worktree_is_listed_without_its_words() {
    use crate::trails::host::Session;

    let project = crate::trails::set_up();
    project.git("worktree add -q ../linked -b linked");
    let mut session = Session::start(&project.at("../linked"), "s1");
    session.ask("Rename the zeppelin").edit("src/a.py");
    session.kill();

    let cut_off = project.json("status")["attention"][0].take();
    assert_contains(cut_off["message"].as_str().unwrap(), "killed");
    project
        .ok("report -o -")
        .prints("src/a.py")
        .omits("zeppelin");

    let command = cut_off["fix"].as_str().unwrap();
    project
        .ok(command.trim_start_matches("handoff"))
        .prints("Rename the zeppelin");
}

#[test]
fn a_brief_from_before_a_redaction_holds_nothing_that_it_withdrew() {
    let project = Project::new();
    let hash = project.record("write --task Export --decisions 'The word is swordfish'");
    project.ok("write --add --next-steps Quote");
    project.ok(&format!("redact {hash} --reason Leak"));

    project.ok("report -o -").prints("Quote").omits("swordfish");
}

#[cfg(unix)]
#[test]
fn a_report_that_is_opened_is_written_outside_the_working_tree() {
    use std::os::unix::fs::PermissionsExt;

    let project = crate::workflow::started();
    project.put(
        "../browser",
        "#!/bin/sh\necho \"$1\" > \"$HOME/opened.tmp\"; mv \"$HOME/opened.tmp\" \"$HOME/opened\"\n",
    );
    std::fs::set_permissions(project.path("../browser"), PermissionsExt::from_mode(0o755)).unwrap();
    let before = project.views();

    let at_a_desk = project
        .with_env("TMPDIR", project.at("../tmp").root.display())
        .with_env("BROWSER", project.path("../browser").display());
    let path = at_a_desk.json("report --open")["path"].take();

    crate::stages::wait_until(|| project.path("../opened").exists());
    assert_eq!(project.read("../opened").trim(), path);
    assert_contains(&project.read(path.as_str().unwrap()), "Export invoices");
    assert_eq!(project.views(), before);

    let broken = at_a_desk.with_env("BROWSER", "no-such-browser");
    broken.run("report --open").exits(4).says("yourself");
}

#[test]
fn dispatches_roles_and_tickets_that_cannot_go_on_are_listed_with_their_causes() {
    let project = Project::with_git();
    let new = "dispatch new --feature pay --agent coder --task Work --success-criteria Done";
    let id = project.json(new)["id"].take();
    project.ok(&format!("dispatch claim {id}"));
    project.put("a.py", "x\n");
    project.ok(&format!("dispatch return {id} --files a.py"));
    project.run(&format!(
        "dispatch verify {id} --verdict rejected --notes 'It swallows errors'"
    ));

    project
        .ok("role write builder --feature pay --status implementation_error --findings 'No gcc'");
    project.ok("feature new old --title Old");
    project.ok("feature new next --title Next --after old");
    project.ok("feature abandon old");

    let expected = [
        "next: it cannot start: `old` was abandoned",
        "pay: builder cannot get past an error: No gcc",
        "pay: the work of coder was rejected: It swallows errors",
    ];
    assert_eq!(messages(&project), expected);

    project.ok("role write builder --feature pay --status completed");
    project.ok(&format!("dispatch return {id} --files a.py"));
    assert_eq!(messages(&project), expected[..1]);
}

#[cfg(unix)]
#[test]
fn a_parked_feature_has_its_whole_rejection_and_no_check_to_run_on_other_files() {
    use crate::night::{on, pending, run};

    let reason = "Well done. ".repeat(100) + "But it leaks.";
    let rejects =
        format!(r#"echo '{{"verdict":"rejected","reason":"{reason}"}}' > work/F/qa.json"#);
    let project = on(&pending(), "qa_gate", &rejects);
    let project = on(
        &project,
        "build",
        &format!("{} check -- false || true", env!("CARGO_BIN_EXE_handoff")),
    );
    run(&project, "--all --retries 0").exits(1);

    let found = messages(&project);
    assert_eq!(found.len(), 1, "{found:?}");
    assert_contains(&found[0], "But it leaks.");
    assert_eq!(
        data_of_report(&project, "")["board"][0]["parked"],
        "rejected"
    );
}
