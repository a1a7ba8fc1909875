//! Gates that run something.

use serde_json::json;

use super::{
    assert_nothing_was_pushed, command_in, on, pending, pushed, reach_the_gate, run, started,
    with_settings,
};
use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains, assert_lacks};
use crate::workflow::WORKFLOW;

#[test]
fn a_failing_check_rejects_whatever_the_verdict_says_and_the_rework_gets_its_output() {
    let project = pending();

    run(&on(&project, "build", "echo bug > src/a.py"), "--feature F")
        .exits(1)
        .prints("qa_gate rejected");
    assert_nothing_was_pushed(&project);
    project
        .ok("stage prompt build")
        .prints("the check `sh test.sh` failed with exit code 3")
        .prints("a test failed");

    run(&on(&project, "build", "echo fixed > src/a.py"), "").exits(0);
    assert_eq!(pushed(&project, "src/a.py"), "fixed\n");
    project
        .ok("why src/a.py")
        .prints("where `sh test.sh` passed");

    let checks = project.ok("log --json --type check.ran").json_lines();
    assert_eq!(checks[0]["body"]["exit_code"], 0);
    assert_eq!(checks[1]["body"]["exit_code"], 3);
}

#[test]
fn a_build_cannot_weaken_its_own_gate() {
    for weaker in ["checks: [['true']]", "checks: []"] {
        let project = started();
        project.edit(WORKFLOW, "checks: [[sh, test.sh]]", weaker);
        project.put("src/a.py", "bug\n");

        run(&project, "")
            .exits(1)
            .says("the check `sh test.sh` of `qa_gate` was changed or taken out");
        project.run("feature close F").exits(1);
        assert_nothing_was_pushed(&project);
    }
}

#[test]
fn a_check_that_hangs_or_cannot_be_run_has_failed() {
    for (check, output) in [
        ("[sleep, 600]", "ended at its timeout of 2 s"),
        ("[no-such-program]", "cannot run `no-such-program`"),
    ] {
        let project = with_settings("timeout: 2s");
        project
            .edit(WORKFLOW, "[sh, test.sh]", check)
            .commit("Check");
        project.ok("feature start F");
        reach_the_gate(&project);

        project.run("stage finish qa_gate").exits(1);
        project.ok("stage prompt build").prints(output);
    }
}

#[test]
fn a_check_in_one_string_is_a_mistake_that_shows_the_way() {
    let project = Project::new();
    project.put(WORKFLOW, "- {name: build, owner: b, checks: [cargo, test]}");

    project
        .run("workflow check")
        .exits(1)
        .says("line 1")
        .says("checks: [[cargo, test]]");
}

#[test]
fn finishing_through_mcp_runs_nothing_and_names_the_command() {
    let project = pending();
    project
        .put("test.sh", "touch ../ran\n")
        .commit("Leave a mark");
    project.ok("feature start F");
    reach_the_gate(&project);

    let mut client = McpClient::connect(&project);
    let mut finish = || {
        let arguments = json!({"action": "finish", "stage": "qa_gate"});
        let params = json!({"name": "stage", "arguments": arguments});
        client.request("tools/call", params)["result"].take()
    };

    let refusal = finish();
    assert_eq!(refusal["isError"], true);
    assert!(!project.path("../ran").exists());

    let text = refusal["content"][0]["text"].as_str().unwrap();
    project.ok(&command_in(text, "handoff check"));
    assert_eq!(finish()["isError"], false);
    client.close();
}

#[test]
fn declared_by_products_shut_no_gate_and_are_never_committed() {
    let leaves_a_report = "date +%N > junit.xml";

    let undeclared = on(&pending(), "qa_gate", leaves_a_report);
    run(&undeclared, "--feature F")
        .exits(1)
        .says("junit.xml changed while `qa_gate` ran")
        .says("by_products");

    let project = with_settings("by_products: [junit.xml]");
    let project = on(&project, "qa_gate", leaves_a_report);
    run(&on(&project, "close", leaves_a_report), "--feature F").exits(0);
    assert_lacks(&project.git("ls-tree -r origin/main"), "junit.xml");
    assert_contains(&project.git("ls-tree -r origin/main"), "qa.json");
}

#[test]
fn what_is_allowed_reaches_each_runner() {
    let project = with_settings("allow: [[make, lint]]");
    let path = format!("{}:/usr/bin:/bin", project.path("../bin").display());
    let project = project.with_env("PATH", path);
    project.ok("feature start F");
    reach_the_gate(&project);

    for (client, expected) in [
        ("claude", ["Bash(make lint *)", "Bash(sh test.sh)"]),
        ("gemini", ["command(make lint)", "command(sh test.sh)"]),
    ] {
        let program = format!("../bin/{client}");
        project.put(
            &program,
            "#!/bin/sh\nprintf '%s\\n' \"$@\" > ../words; exit 1\n",
        );
        project
            .program("chmod")
            .args(["+x", &program])
            .status()
            .unwrap();

        project
            .run(&format!("stage run qa_gate --runner {client}"))
            .exits(1);
        for words in expected {
            assert_contains(&project.read("../words"), words);
        }
    }

    let own = on(&project, "qa_gate", r#"echo "$HANDOFF_ALLOW" > ../words"#);
    own.ok("stage run qa_gate -- sh ../agent.sh");
    assert_eq!(project.read("../words"), "make lint\nsh test.sh\n");
}

#[test]
fn the_starter_runs_the_projects_own_tests() {
    for (file, text, command) in [
        ("Cargo.toml", "[package]", "cargo test"),
        ("go.mod", "module a", "go test ./..."),
        (
            "package.json",
            r#"{"scripts": {"test": "jest"}}"#,
            "npm test",
        ),
        ("pyproject.toml", "[tool.pytest]", "python3 -m pytest"),
        ("Makefile", "test: build\n", "make test"),
    ] {
        let project = Project::new();
        project.put(file, text).ok("workflow init").prints(command);
        project.ok("feature new F");
        project.ok("feature start F");

        let listed = format!("- {command}\n");
        project.ok("stage prompt build").prints(&listed);
        project
            .ok("stage prompt qa_gate")
            .prints("These checks are run")
            .prints(&listed);
    }
}
