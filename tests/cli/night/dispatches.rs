//! A feature and its dispatches.

use serde_json::json;

use super::{assert_nothing_was_pushed, command_in, pushed, run, started};
use crate::dispatch::{NEW, code, dispatch};
use crate::support::Project;

fn claimed(project: &Project, actor: &str, flags: &str) -> String {
    let id = dispatch(project, &format!("--feature F {flags}"));
    project.ok(&format!("dispatch claim {id} --actor {actor}"));
    id
}

#[test]
fn a_feature_does_not_close_over_an_open_a_violated_or_a_rejected_dispatch() {
    let project = started();

    let violated = claimed(
        &project,
        "ann",
        "--must-read src/a.py --must-not-touch src/b.py",
    );
    project.append("src/b.py", "forbidden\n");
    project
        .run(&format!("dispatch return {violated} --files src/b.py"))
        .exits(1);

    let rejected = claimed(&project, "bob", "--must-read src/c.py");
    project.append("src/c.py", "poor\n");
    project.ok(&format!("dispatch return {rejected} --files src/c.py"));
    project.run(&format!("dispatch verify {rejected} --verdict rejected"));

    let open = dispatch(&project, "--feature F --must-read README.md");

    let refusal = run(&project, "")
        .exits(1)
        .says(&format!("dispatch {violated} is violated"))
        .says(&format!("dispatch {rejected} is rejected"))
        .says(&format!("dispatch {open} is open"));
    assert_nothing_was_pushed(&project);

    project.git("checkout src");
    for advice in refusal
        .err
        .lines()
        .filter(|it| it.contains("dispatch cancel"))
    {
        project.ok(&command_in(advice, "handoff dispatch cancel"));
    }
    run(&project, "").exits(0);
    assert_eq!(pushed(&project, "src/b.py"), "b = 1\n");
}

#[test]
fn a_feature_waits_for_work_that_is_still_in_another_worktree() {
    let project = started();
    project.git("worktree add -q .worktrees/side -b side");
    let side = project.at(".worktrees/side");

    let id = dispatch(&project, "--feature F --must-read src/a.py");
    side.ok(&format!("dispatch claim {id}"));
    side.put("src/a.py", "a = 2\n");
    side.ok(&format!("dispatch return {id} --files src/a.py"));
    project.ok(&format!("dispatch verify {id} --verdict approved"));

    run(&project, "")
        .exits(1)
        .says("has its work on src/a.py in another worktree");

    side.git("commit -qm Side src/a.py");
    project.git("merge -q side");
    run(&project, "").exits(0);
    assert_eq!(pushed(&project, "src/a.py"), "a = 2\n");
}

#[test]
fn a_return_demands_a_fresh_passing_check_and_runs_none() {
    let project = started();
    let id = claimed(&project, "ann", "--must-read src/a.py --check 'sh test.sh'");
    let give_back = format!("dispatch return {id} --files src/a.py");

    project.put("src/a.py", "bug\n");
    let refusal = project.run(&give_back).exits(1).says("has not been run");
    assert_eq!(project.ok("log --type check.ran --json").out, "");

    let check = command_in(&refusal.err, "handoff check");
    project.run(&check).exits(3);
    project.run(&give_back).exits(1).says("exit code 3");

    project.put("src/a.py", "a = 2\n").ok(&check);
    project.put("src/a.py", "a = 3\n");
    project.run(&give_back).exits(1).says("stale, as src/a.py");

    project.ok(&check);
    project.ok(&give_back);
}

#[test]
fn nobody_is_blamed_or_credited_for_what_another_may_have_changed() {
    let project = started();
    let one = claimed(&project, "ann", "--must-read src/a.py");
    let two = claimed(
        &project,
        "bob",
        "--must-read src/c.py --must-not-touch src/b.py",
    );
    project.append("src/b.py", "by ann\n");

    project.ok(&format!("dispatch return {two} --files"));
    project.run("why src/b.py").exits(1).omits("bob");

    project.ok(&format!("dispatch return {one} --files src/b.py"));
    project
        .ok("why src/b.py")
        .prints("ann as coder")
        .prints(&one)
        .omits("bob");
}

#[test]
fn a_folder_in_a_toolsheds_scope_may_be_read_and_costs_no_budget() {
    let project = code();
    for number in 0..100 {
        project.put(&format!("web/f{number}.ts"), "let count = 1;\n".repeat(300));
    }
    let toolshed = json!({"agent": "web-dev", "token_budget": 60000, "context_scope": ["web/"]});
    let toolsheds = json!({"toolsheds": {"web": toolshed}});
    project.put(".claude/data/toolsheds.json", toolsheds.to_string());
    project.commit("Add the site");

    for flags in ["", "--must-read web/f1.ts"] {
        let new = "dispatch new --toolshed web --task T --success-criteria S";
        let created = project.json(&format!("{new} {flags}"));
        let allows = format!("dispatch allows {} --read", created["id"]);

        project.ok(&format!("{allows} web/f77.ts"));
        project.run(&format!("{allows} src/a.ts")).exits(1);
    }
}

#[test]
fn a_budget_over_the_roles_gets_a_warning_or_with_a_hard_cap_a_refusal() {
    let project = code();
    let too_much = format!("{NEW} --token-budget 9000");

    project.put(
        ".handoff/config.toml",
        "[roles.coder]\ntoken_budget = 5000\n",
    );
    project.ok(&too_much).says("over coder's budget of 5000");

    project.append(".handoff/config.toml", "hard_cap = true\n");
    project.run(&too_much).exits(1).says("5000");
    project.ok(&format!("{NEW} --token-budget 5000")).quietly();
}

#[test]
fn a_routed_input_that_is_missing_gets_a_warning() {
    let project = code();
    project.ok("index create f --context-files style.css gone.md");

    project
        .ok(&format!("{NEW} --feature f"))
        .prints("style.css")
        .says("routes gone.md to coder, but it is missing");
}
