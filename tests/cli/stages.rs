//! Stages, their runners and their gates.

#[cfg(unix)]
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, assert_contains};
use crate::workflow::{WORKFLOW, started};

const APPROVED: &str = r#"{"verdict": "approved"}"#;
const REVIEW: &str = "work/artifacts/F-1/reviewer.json";

/// Writes each output that its prompt names. The reviewer rejects until the code is fixed.
#[cfg(unix)]
const AGENT: &str = r#"
cat > "../prompt-$HANDOFF_STAGE"
out=$(sed -n '/^Write these outputs/{n;s/^- //p;}' "../prompt-$HANDOFF_STAGE")
case $HANDOFF_STAGE in
  build)
    if grep -q reviewer.json ../prompt-build; then echo fixed; else echo buggy; fi >> src/app.py
    echo evidence > "$out";;
  review_gate)
    if grep -q fixed src/app.py
    then echo '{"verdict":"Approved"}'
    else echo '{"verdict":"rejected","reason":"buggy"}'
    fi > "$out";;
  *_gate) echo '{"status":"pass"}' > "$out";;
  *) echo "$HANDOFF_FEATURE by $HANDOFF_ROLE" > "$out";;
esac
"#;

fn pass(project: &Project, stage: &str, output: &str, text: &str) {
    project.ok(&format!("stage start {stage}"));
    project.put(&format!("work/artifacts/F-1/{output}"), text);
    project.ok(&format!("stage finish {stage}"));
}

pub fn built() -> Project {
    let project = started();
    pass(&project, "design", "architect.md", "A design.\n");
    project.put("src/app.py", "print(2)\n");
    pass(&project, "build", "implementer.md", "Evidence.\n");
    project
}

pub fn approved() -> Project {
    let project = built();
    for (gate, file) in [
        ("review_gate", "reviewer.json"),
        ("security_gate", "security.json"),
        ("qa_gate", "qa.json"),
    ] {
        pass(&project, gate, file, &format!("{APPROVED}\n"));
    }
    project
}

/// Does what a refusal's hint says, a line at a time.
fn follow(project: &Project, hint: &str) {
    for line in hint.lines().filter(|line| line.starts_with("  `handoff")) {
        // A line reads: `handoff START`, write OUTPUT, then `handoff FINISH`
        let parts: Vec<_> = line.split('`').collect();
        let start = parts[1].strip_prefix("handoff").unwrap();
        let output = parts[2]
            .trim_start_matches(", write ")
            .trim_end_matches(", then ");
        let finish = parts[3].strip_prefix("handoff").unwrap();

        project.ok(start);
        project.put(output, APPROVED);
        project.ok(finish);
    }
}

#[cfg(unix)]
#[test]
fn a_feature_goes_from_new_to_a_pushed_commit() {
    let project = Project::with_git();
    let remote = project.add_origin();
    project
        .put("src/app.py", "start\n")
        .put("../agent.sh", AGENT)
        .ok("workflow init");
    project.commit("Add the workflow");

    project
        .put("README.md", "Dirty before.\n")
        .put("staged.txt", "Mine.\n")
        .git("add staged.txt");
    project.ok("feature new F-1 --title Export");
    project.ok("feature start F-1");

    project
        .run("workflow run --feature F-1 -- sh ../agent.sh")
        .exits(1)
        .prints("review_gate rejected")
        .says("stage start build");
    for stage in ["build", "review_gate", "security_gate", "qa_gate"] {
        project.ok(&format!(
            "stage run {stage} --feature-id F-1 -- sh ../agent.sh"
        ));
    }

    project.append("src/app.py", "late\n");
    project
        .run("stage run close -- sh ../agent.sh")
        .exits(1)
        .says("stale: src/app.py changed");
    project
        .ok("workflow run -- sh ../agent.sh")
        .omits("build")
        .prints("pushed to origin");

    assert_eq!(
        remote.git("show main:src/app.py"),
        "start\nbuggy\nfixed\nlate\n"
    );
    for path in remote.git("show --name-only --format= main").lines() {
        let is_record = path.starts_with("work/") || path.starts_with("backlog/");
        assert!(path == "src/app.py" || is_record, "{path}");
    }
    assert_eq!(
        remote.git("show main:work/artifacts/F-1/close.md"),
        "F-1 by leader\n"
    );
    assert_eq!(
        project.git("status --short -uno"),
        " M README.md\nA  staged.txt\n"
    );
    assert_contains(&project.read("work/history.md"), "F-1: Export");

    project.git("clone -q ../remote.git ../clone");
    project
        .at("../clone")
        .ok("workflow check")
        .prints("1 feature");
}

#[test]
fn a_prompt_and_the_index_give_a_stage_its_inputs_and_no_more() {
    let project = built();

    project
        .ok("stage prompt review_gate")
        .prints("AGENTS.md")
        .prints("spec/acceptance.md")
        .prints(REVIEW)
        .prints("\"verdict\"")
        .prints("stage block review_gate --feature F-1 --needs")
        .prints("handoff recall")
        .omits("architect.md")
        .omits("spec/tech.md");

    let context = project.json("index get-context F-1 reviewer");
    assert_eq!(
        context["agentOutputs"],
        json!(["work/artifacts/F-1/implementer.md"])
    );
    assert_eq!(
        context["contextFiles"],
        json!(["work/current.md", "spec/acceptance.md"])
    );
    assert_eq!(
        project.json("index show F-1")["agents"]["architect"]["outputs"],
        json!(["work/artifacts/F-1/architect.md"])
    );
}

#[test]
fn a_start_checks_the_owner_the_order_and_the_inputs() {
    let project = started();

    project
        .run("stage start design --role qa")
        .exits(1)
        .says("belongs to architect");
    project
        .run("stage start build")
        .exits(1)
        .says("`design` is pending");
    project
        .run("stage finish design")
        .exits(1)
        .says("stage start design");

    project.remove("spec/tech.md");
    project
        .run("stage start design --role architect")
        .exits(1)
        .says("spec/tech.md");
}

#[test]
fn a_gate_stays_shut_for_all_but_an_approval() {
    let project = built();
    project.ok("stage start review_gate");
    project
        .run("stage finish review_gate")
        .exits(1)
        .says("missing");

    // What is no verdict is only refused, and the stage goes on.
    for text in [
        "",
        " \n",
        "approved",
        "[\"approved\"]",
        "{}",
        "{\"verdict\": \"approved\"",
    ] {
        project
            .put(REVIEW, text)
            .run("stage finish review_gate")
            .exits(1)
            .says("stage finish review_gate");
    }

    // Any verdict but a clear approval sends the work back.
    for text in [
        r#"{"status": "failed"}"#,
        r#"{"verdict": "not approved"}"#,
        r#"{"verdict": true}"#,
        r#"{"verdict": "no", "status": "pass"}"#,
        r#"{"verdict": "no", "verdict": "pass"}"#,
    ] {
        project.ok("stage start review_gate");
        project
            .put(REVIEW, text)
            .run("stage finish review_gate")
            .exits(1)
            .prints("rejected");

        project.run("stage start security_gate").exits(1);
        project
            .ok("stage prompt build")
            .prints("reviewer.json (a gate sent");
        pass(&project, "build", "implementer.md", text);
    }
}

#[test]
fn a_rejection_goes_where_it_says_and_survives_its_redaction() {
    let project = built();
    project.ok("stage start review_gate");
    project.put(
        REVIEW,
        r#"{"verdict": "rejected", "return_to": "design", "reason": "private"}"#,
    );

    let rejected = project
        .run("stage finish review_gate --json")
        .exits(1)
        .json();
    assert_eq!(rejected["next_stage"], "design");

    project.ok(&format!("redact {} --reason Unkind", rejected["hash"]));
    project
        .run("stage start build")
        .exits(1)
        .says("`design` is pending");
}

#[test]
fn an_approval_holds_only_for_what_was_approved() {
    let changes: [fn(&Project); 4] = [
        |project| project.append("src/app.py", "more\n"),
        |project| {
            project.put("src/new.py", "");
        },
        |project| project.remove("README.md"),
        |project| {
            project.put(REVIEW, r#"{"verdict": "pass"}"#);
        },
    ];
    let project = approved();

    for change in changes {
        change(&project);
        project.ok("stage list").prints("stale");

        let refusal = project.run("feature close F-1").exits(1).says("stale");
        follow(&project, &refusal.err);

        let stages = project.json("stage list");
        for gate in 2..5 {
            assert_eq!(stages[gate]["state"], "approved", "{stages}");
        }
    }

    project.ok("feature close F-1").prints("committed");
}

#[test]
fn views_commits_and_line_ends_leave_an_approval_standing() {
    let project = approved();

    project.ok("write --task Notes");
    project.ok("role write qa --status completed");
    project.ok("feature edit F-1 --title Renamed");
    project.commit("The same content");
    for path in [REVIEW, "src/app.py", "README.md", "spec/acceptance.md"] {
        project.edit(path, "\n", "\r\n");
    }
    project.put("work/artifacts/F-1/close.md", "Later.");

    project
        .ok("feature close F-1 --no-commit")
        .omits("committed");
}

#[test]
fn a_gate_cannot_approve_what_it_changed() {
    let project = built();
    project.ok("stage start review_gate");

    project.run("stage allows --write src/app.py").exits(1);
    project
        .run("stage allows --write work/artifacts/F-1/qa.json")
        .exits(1);
    project.ok(&format!("stage allows --write {REVIEW}"));

    project
        .put("src/app.py", "print(3)\n")
        .put(REVIEW, APPROVED)
        .run("stage finish review_gate")
        .exits(1)
        .says("src/app.py changed while");
}

#[test]
fn left_out_keys_keep_product_code_to_its_folders() {
    let project = Project::new();
    project
        .put(
            WORKFLOW,
            "- {name: design, owner: a}\n- {name: build, owner: b}\n",
        )
        .ok("feature new F-1");
    project.ok("feature start F-1");

    for (stage, codes) in [("design", [1, 0, 1]), ("build", [0, 0, 1])] {
        project.ok(&format!("stage start {stage}"));
        for (path, code) in ["project/a.py", "docs/a.md", "a.py"].into_iter().zip(codes) {
            project
                .run(&format!("stage allows --write {path}"))
                .exits(code);
        }
        project.ok(&format!("stage finish {stage}"));
    }

    project.ok("feature close F-1");
}

#[test]
fn what_cannot_be_read_keeps_the_gates_shut() {
    let project = approved();
    let mut chain = Chain::new(7);

    project.put(&chain.file(), chain.critical_line("gate.revoked", "F-1"));
    project.run("feature close F-1").exits(1).says("upgrade");

    project
        .put(&chain.file(), "damage\n")
        .run("feature close F-1")
        .exits(3);
}

#[test]
fn a_failed_push_loses_nothing_and_is_retried() {
    let project = approved();
    project.git("remote add origin ../remote.git");

    project
        .run("feature close F-1")
        .exits(1)
        .says("closed, but not pushed")
        .says("handoff feature close F-1");

    project.git("init -q --bare -b main ../remote.git");
    project
        .put("src/app.py", "Other work.\n")
        .ok("feature close F-1")
        .prints("pushed");

    assert_eq!(
        project.at("../remote.git").git("show main:src/app.py"),
        "print(2)\n"
    );
}

#[test]
fn a_blocked_stage_gets_what_it_asked_for() {
    let project = started();
    project.ok("stage start design");

    project.ok("stage block design --needs spec/api.md --reason 'No API'");
    project
        .ok("stage list")
        .prints("blocked  needs spec/api.md: No API");
    project
        .run("stage start design")
        .exits(1)
        .says("spec/api.md");

    project
        .put("spec/api.md", "GET /\n")
        .ok("stage start design");
    project.ok("stage prompt design").prints("- spec/api.md");
    project.ok("stage cancel design");
}

#[cfg(unix)]
#[test]
fn a_runner_that_does_not_do_the_work_finishes_nothing() {
    let project = started();

    project
        .run("stage run design -- true")
        .exits(1)
        .says("is missing");
    project
        .run("stage run design -- no-such-program")
        .exits(1)
        .says("cannot run");
    project
        .run("stage run design -- sh -c 'echo half > work/artifacts/F-1/architect.md; exit 3'")
        .exits(1)
        .says("exit status: 3");
    project
        .run("stage run design -- true")
        .exits(1)
        .says("before this attempt");
    project
        .run("stage run design --timeout 1s -- sleep 60")
        .exits(1)
        .says("timeout");

    // The runner can use the ledger meanwhile, and gets its prompt through no shell.
    project.ok("feature edit F-1 --title '$(touch pwned)'");
    let script = format!(
        "{} write --task Meanwhile && printf %s \"$1\" > work/artifacts/F-1/architect.md",
        env!("CARGO_BIN_EXE_handoff")
    );
    project.ok(&format!(
        "stage run design -- sh -c '{script}' sh {{prompt}}"
    ));
    assert_contains(
        &project.read("work/artifacts/F-1/architect.md"),
        "$(touch pwned)",
    );
    assert!(!project.path("pwned").exists());
}

#[cfg(unix)]
pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_parent_or_a_cancel_ends_the_runner() {
    for kills in [true, false] {
        let project = started();
        let mut parent = project
            .command("stage run design -- sh -c 'sleep 600 & echo $! > ../pid; wait'")
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| project.path("../pid").exists() && project.read("../pid").ends_with('\n'));
        project
            .run("stage run design -- true")
            .exits(1)
            .says("another process");

        if kills {
            parent.kill().unwrap();
        } else {
            project.ok("stage cancel design");
        }

        assert!(!parent.wait().unwrap().success());
        let status = format!("/proc/{}/status", project.read("../pid").trim());
        wait_until(|| match std::fs::read_to_string(&status) {
            Ok(status) => status.contains("zombie"),
            Err(_) => true,
        });

        project.ok("stage list").omits("running");
        project.ok("stage run design -- sh -c 'echo done > work/artifacts/F-1/architect.md'");
    }
}

#[test]
fn a_commit_on_the_way_does_not_outlast_its_undoing() {
    let project = started();
    project
        .put("README.md", "Rejected.\n")
        .git("commit -qm wip README.md");
    project.put("README.md", "A project.\n");

    for (stage, file) in [
        ("design", "architect.md"),
        ("build", "implementer.md"),
        ("review_gate", "reviewer.json"),
        ("security_gate", "security.json"),
        ("qa_gate", "qa.json"),
    ] {
        pass(&project, stage, file, APPROVED);
    }
    project.ok("feature close F-1").quietly();
    assert_eq!(project.git("show HEAD:README.md"), "A project.\n");

    project.git("clone -q . ../clone");
    let clone = project.at("../clone");
    clone.ok("feature new F-2").omits("displaced");
    assert_contains(&clone.read("work/history.md"), "F-1: Export invoices");
}

#[cfg(unix)]
#[test]
fn what_a_git_hook_adds_is_not_pushed() {
    let project = approved();
    let remote = project.add_origin();
    let hook = ".git/hooks/pre-commit";
    project.put(
        hook,
        "#!/bin/sh\necho more >> README.md; git add README.md\n",
    );
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(project.path(hook), executable).unwrap();

    project
        .run("feature close F-1")
        .exits(1)
        .says("a git hook changed README.md");

    assert_eq!(remote.git("for-each-ref"), "");
}

#[test]
fn beginning_anew_keeps_the_first_try_as_the_features_work() {
    let project = approved();
    for verb in ["abandon", "reopen", "start"] {
        project.ok(&format!("feature {verb} F-1"));
    }

    project.run("feature close F-1 --dry-run").exits(1);
    let refusal = project.run("feature close F-1").exits(1);
    follow(&project, &refusal.err);
    project.ok("feature close F-1");

    assert_eq!(project.git("show HEAD:src/app.py"), "print(2)\n");
}
