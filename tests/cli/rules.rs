//! Pinned rules, and the prompts that carry them.

use serde_json::json;

use crate::hooks::{context, hook};
use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains, assert_fields, assert_lacks, field_of_each};
use crate::terminals::told;

fn rules(project: &Project) -> Vec<String> {
    field_of_each(&project.json("recall --pinned"), "text")
}

/// A project whose feature `f` has a running stage, an index and a dispatch, and the commands that
/// print their prompts.
fn with_prompts() -> (Project, [String; 3]) {
    let project = Project::with_git();
    project.ok("workflow init");
    project.ok("feature new f --title T");
    project.ok("feature start f");
    project.ok("index create f");
    let dispatch =
        project.json("dispatch new --feature f --agent coder --task t --success-criteria s");

    let commands = [
        "stage prompt design --feature f".to_owned(),
        "index get-context f Coder --prompt".to_owned(),
        format!("dispatch show {}", dispatch["id"]),
    ];
    (project, commands)
}

#[test]
fn a_rule_stands_until_it_is_forgotten() {
    let project = Project::new();
    project.ok("remember 'An ordinary memory'");
    project
        .ok("remember --pin 'Never push' --feature one")
        .prints("Pinned");
    project.ok("remember 'No raw SQL' --path ./src/db/ '*.sql'");
    assert_eq!(rules(&project), ["Never push", "No raw SQL"]);

    // Remembering a rule again, from any feature, neither unpins it nor doubles it.
    project.ok("remember 'Never push' --feature two");
    let again = project.json("remember 'No raw SQL'");
    assert_eq!(again["pinned"], true);
    assert_eq!(rules(&project), ["Never push", "No raw SQL"]);
    assert_eq!(project.json("recall push").as_array().unwrap().len(), 1);
    assert_fields(
        &project.json("recall --pinned")[1],
        json!({"id": again["id"], "paths": ["src/db", "*.sql"], "recorded_by": null}),
    );

    project.ok(&format!("forget {}", again["id"]));
    project.ok("remember 'No raw SQL'");
    assert_eq!(rules(&project), ["Never push"]);
}

#[test]
fn a_path_that_can_match_nothing_is_refused() {
    let project = Project::new();
    project
        .run("remember x --path 'src/[a'")
        .exits(1)
        .says("no valid glob");
    project
        .run("remember x --path ../up")
        .exits(1)
        .says("outside the project");
    project
        .run("remember x --path ' '")
        .exits(1)
        .says("is empty");
    assert!(rules(&project).is_empty());
}

#[test]
fn a_rule_from_elsewhere_names_its_recorder_even_when_remembered_again() {
    let ours = Project::with_git();
    let theirs = ours.at("../theirs").with_env("GIT_AUTHOR_NAME", "Ann Lee");
    theirs.ok("remember --pin 'Never push'");
    theirs.ok("sync --dir ../remote --yes");
    ours.ok("sync --dir ../remote --yes");

    theirs.ok("recall --pinned").omits("recorded by");
    ours.ok("recall --pinned")
        .prints("Never push — recorded by Ann Lee");
    ours.ok("remember 'Never push'");
    ours.ok("recall --pinned").prints("recorded by Ann Lee");
}

#[test]
fn a_redacted_rule_is_gone() {
    let project = Project::new();
    let hash = project.record("remember --pin 'Ask Zelda' --path zelda.txt");
    project.ok(&format!("redact {hash} --reason private"));

    assert!(rules(&project).is_empty());
    assert_lacks(&project.text_below(".handoff").to_lowercase(), "zelda");
}

#[test]
fn every_prompt_carries_what_binds_it_whatever_its_template() {
    let (project, commands) = with_prompts();
    project.ok("remember --pin '# Never\npush' --path src");
    project.ok("write --feature other --task O --constraints 'Not ours'");
    project.ok(
        "write --feature f --task T --constraints 'Keep the API' --open-questions 'Which port?'",
    );
    let question = &project.json("resume --feature f")["items"][0]["id"];
    project.ok(&format!("answer {question} 8080"));

    let assert_carried = || {
        for command in &commands {
            project
                .ok(command)
                .prints("\n- \\# Never push (for src) [")
                .prints("\n- Keep the API\n")
                .prints("\n- Which port? → 8080\n")
                .omits("Not ours");
        }
    };
    assert_carried();

    for name in ["stage-prompt", "delegation", "dispatch-prompt"] {
        project.put(&format!(".handoff/templates/{name}.md.tera"), "Just do it.");
    }
    assert_carried();
}

#[test]
fn a_prompt_counts_the_rules_that_do_not_fit_and_keeps_its_constraints() {
    let (project, commands) = with_prompts();
    project.ok("write --feature f --task T --constraints 'Keep the API'");
    for number in 0..12 {
        project.ok(&format!(
            "remember --pin 'Rule {number} {}'",
            "word ".repeat(100)
        ));
    }

    let prompt = project
        .ok(&commands[0])
        .prints("Keep the API")
        .prints("Rule 11")
        .out;
    let left_out = 12 - prompt.matches("- Rule ").count();
    assert_contains(
        &prompt,
        &format!("- {left_out} left out here; see all: handoff recall --pinned\n"),
    );
    assert!(prompt.starts_with("You are "), "{prompt}");
    assert_eq!(rules(&project).len(), 12);
}

#[test]
fn the_tool_pins_too() {
    let project = Project::new();
    let mut client = McpClient::connect(&project);
    for arguments in [
        json!({"text": "a", "pin": true}),
        json!({"text": "b", "paths": ["src"]}),
    ] {
        client.request(
            "tools/call",
            json!({"name": "remember", "arguments": arguments}),
        );
    }
    client.close();

    assert_eq!(rules(&project), ["a", "b"]);
}

/// A feature with a constraint and an answer, in a project with two rules.
fn with_all_that_binds() -> Project {
    let project = Project::with_git();
    project.ok("remember --pin 'Never push'");
    project.ok("remember 'No raw SQL' --path db '*.sql'");
    project.ok(
        "write --feature f --task T --next-steps Go --constraints 'Keep the API' \
         --open-questions 'Which currency?'",
    );
    let question = project.json("resume")["items"][0]["id"].clone();
    project.ok(&format!("answer {question} Euros"));
    project
}

#[track_caller]
fn assert_binds(text: &str) {
    for binding in [
        "Never push",
        "No raw SQL (for db, *.sql)",
        "Keep the API",
        "Euros",
    ] {
        assert_eq!(text.matches(binding).count(), 1, "{binding} in:\n{text}");
    }
}

#[test]
fn a_brief_gives_rules_as_orders_and_cuts_them_last() {
    let project = with_all_that_binds();
    let long = "word ".repeat(60);
    for number in 0..20 {
        project.ok(&format!(
            "write --add --next-steps '{number} {long}' --decisions '{number} {long}'"
        ));
    }

    let brief = project
        .ok("resume --max-bytes 1800")
        .prints("Left out to fit")
        .omits("not orders");

    assert_binds(&brief.out);
    assert_eq!(
        field_of_each(&project.json("resume")["rules"], "text"),
        ["Never push", "No raw SQL"]
    );
}

#[test]
fn rules_outlive_their_feature_and_memories_are_mentioned() {
    let project = Project::with_git();
    project.ok("remember --pin 'Never push' --feature gone");
    assert_lacks(&told(&project, "a", "startup"), "handoff recall");

    project.ok("remember 'Staging is on port 8080'");
    let with_no_handoff = told(&project, "b", "startup");
    project.ok("write --task Another");

    for text in [with_no_handoff, told(&project, "c", "startup")] {
        assert_contains(&text, "Never push");
        assert_contains(&text, "has 1 memory; search with: handoff recall");
        assert_lacks(&text, "8080");
    }
}

#[test]
fn every_subagent_is_told_what_binds_it() {
    let project = with_all_that_binds();
    let start = |id: &str| {
        let fields = json!({"agent_id": id, "agent_type": "coder"});
        context(hook(&project, "SubagentStart", fields))
    };
    let dispatch = |task: &str| {
        project.ok(&format!(
            "dispatch new --feature f --agent coder --task {task} --success-criteria s \
             --session-id s1"
        ))
    };

    assert_binds(&start("plain"));
    project.ok("index create f");
    assert_binds(&start("indexed"));
    dispatch("a");
    assert_binds(&start("dispatched"));
    dispatch("b");
    dispatch("c");
    assert_binds(&start("one-of-two"));
}

#[test]
fn a_rule_with_a_path_is_told_once_to_each_agent_that_writes_there() {
    let project = with_all_that_binds();
    let call = |session: &str, tool: &str, path: &str| {
        let fields = json!({
            "session_id": session, "tool_name": tool, "tool_input": {"file_path": path},
        });
        hook(&project, "PreToolUse", fields).out
    };

    assert_eq!(call("a", "Write", "src/main.rs"), "");
    assert_eq!(call("a", "Read", "db/schema.rs"), "");

    let first = call("a", "Edit", "db/schema.rs");
    assert_contains(&first, "No raw SQL");
    assert_lacks(&first, "Never push");
    assert_lacks(&first, "permissionDecision");

    assert_eq!(call("a", "Write", "seed/users.sql"), "");
    assert_contains(&call("b", "Write", "seed/users.sql"), "No raw SQL");
}

#[test]
fn a_text_that_a_list_of_paths_has_swallowed_is_refused_with_the_way_to_give_it() {
    let project = Project::new();

    project
        .run("remember --path src --path docs 'No tabs'")
        .exits(2)
        .says("give the text first");
}
