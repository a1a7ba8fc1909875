//! `--add`, `--done`, `--drop` and `--replaces`, and the ages of what they carry over.

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::{Project, VIEW, assert_contains, assert_fields, assert_lacks};

fn invoices() -> Project {
    let project = Project::with_git();
    project.ok(
        "write --task Invoices --next-steps 'Add header' 'Escape commas' 'Write docs' \
         --in-progress 'The exporter' --open-questions 'Which currency?' \
         --notes 'Staging is down on Fridays' --decisions 'Use CSV'",
    );
    project
}

fn resumed(project: &Project) -> Value {
    project.json("resume --no-check")
}

fn id_of(project: &Project, text: &str) -> String {
    let resumed = resumed(project);
    let items = resumed["items"].as_array().unwrap();
    let item = items.iter().find(|item| item["text"] == text).unwrap();
    item["id"].as_str().unwrap().to_owned()
}

#[test]
fn the_command_that_ends_a_brief_keeps_everything() {
    let project = invoices();
    let brief = project.ok("resume").out;
    let command = brief.lines().last().unwrap();
    let filled_in =
        command
            .replacen("'…'", "'Ran the tests'", 1)
            .replacen("'…'", "'Round per line'", 1);

    project.ok(filled_in.strip_prefix("handoff ").unwrap());
    project.ok("write --add --notes 'Ask finance' --open-questions 'Which VAT?'");

    assert_fields(
        &resumed(&project),
        json!({
            "accomplished": ["Ran the tests"],
            "in_progress": ["The exporter"],
            "next_steps": ["Add header", "Escape commas", "Write docs", "Round per line"],
            "open_questions": ["Which currency?", "Which VAT?"],
            "notes": "Staging is down on Fridays\n\nAsk finance",
            "decisions": ["Use CSV"],
        }),
    );
}

#[test]
fn an_item_is_ended_by_its_words_or_its_number() {
    let project = invoices();

    project
        .ok("write --done header exporter --drop 3 currency")
        .says("moved to Accomplished:\n  Add header\n  The exporter")
        .says("dropped:\n  Write docs\n  Which currency?");

    assert_fields(
        &resumed(&project),
        json!({
            "accomplished": ["Add header", "The exporter"],
            "in_progress": [],
            "next_steps": ["Escape commas"],
            "open_questions": [],
        }),
    );
    assert_lacks(&project.read(VIEW), "Write docs");
}

#[test]
fn words_that_match_none_or_several_are_refused_with_the_candidates() {
    let project = invoices();
    project.ok("write --add --next-steps 'Write tests'");
    let events = project.events().len();

    project
        .run("write --done deploy --accomplished Something")
        .exits(1)
        .says("matches no next step")
        .says("Escape commas");
    let refused = project
        .run("write --drop write")
        .exits(1)
        .says("more than one")
        .says("Write docs")
        .omits("Escape commas");
    assert_eq!(project.events().len(), events);

    let (_, rest) = refused.err.split_once("Write tests [").unwrap();
    let (id, _) = rest.split_once(']').unwrap();
    project
        .ok(&format!("write --drop {id}"))
        .says("Write tests");
}

#[test]
fn a_number_is_that_of_the_brief_which_the_session_read() {
    let project = invoices();
    project.ok("resume --session-id s");

    project.ok("write --done 1 --session-id s");
    project.ok("write --done 2 --session-id s");
    project.run("write --done 1 --session-id s").exits(1);

    assert_eq!(resumed(&project)["next_steps"], json!(["Write docs"]));
}

#[test]
fn a_new_decision_ends_the_one_that_it_replaces() {
    let project = invoices();
    let id = id_of(&project, "Use CSV");

    project
        .run(&format!("write --add --replaces {id}"))
        .exits(2)
        .says("nothing is given to replace");
    project
        .ok(&format!(
            "write --add --decisions 'Use XLSX' --replaces {id}"
        ))
        .says("replaced:\n  Use CSV");

    assert_eq!(resumed(&project)["decisions"], json!(["Use XLSX"]));
    project.ok("recall CSV").prints("no longer stands");
}

#[test]
fn an_update_names_all_that_it_drops() {
    let project = invoices();

    project
        .ok(
            "write --update --accomplished 'Added header' --next-steps 'Escape commas' \
             --open-questions 'Round per line?' --notes 'Ran the tests'",
        )
        .says("Add header")
        .says("Write docs")
        .says("Which currency?")
        .says("Staging is down on Fridays")
        .omits("Escape commas");

    assert_eq!(resumed(&project)["next_steps"], json!(["Escape commas"]));
}

#[test]
fn only_our_placeholder_is_no_handoff_and_no_answer() {
    let project = invoices();
    let question = id_of(&project, "Which currency?");
    let events = project.events().len();

    for command in [
        "write --add --accomplished … --next-steps …".to_owned(),
        "write --new --task …".to_owned(),
        format!("answer {question} …"),
        "remember ...".to_owned(),
    ] {
        project.run(&command).exits(1).says("placeholder");
    }
    assert_eq!(project.events().len(), events);
}

#[test]
fn the_tool_makes_the_same_edits() {
    let project = invoices();
    let decision = id_of(&project, "Use CSV");
    let arguments = json!({
        "done": ["header"], "drop": ["docs"], "next_steps": ["Ship"],
        "decisions": ["Use XLSX"], "replaces": [decision],
    });

    let mut client = McpClient::connect(&project);
    let reply = client.request(
        "tools/call",
        json!({"name": "write", "arguments": arguments}),
    );
    assert_contains(&reply.to_string(), "Write docs");
    client.close();

    assert_fields(
        &resumed(&project),
        json!({
            "accomplished": ["Add header"],
            "next_steps": ["Escape commas", "Ship"],
            "decisions": ["Use XLSX"],
        }),
    );
}

#[cfg(debug_assertions)]
#[test]
fn what_is_carried_keeps_its_own_age() {
    let project = Project::with_git();
    let at_hour = |hour: i64| {
        // Hour 0 is the start of 2024-10-04.
        project.with_env("HANDOFF_TEST_NOW", (20_000 * 24 + hour) * 3_600_000_000)
    };
    project.put("a.rs", "fn a() {}\n").commit("Add a");

    at_hour(0)
        .ok("write --task T --verification '12 passed' --in-progress 'half of X' --key-files a.rs");
    project.append("a.rs", "syntax error(\n");
    at_hour(2).ok("write --update --accomplished 'finished Y' --next-steps PR");
    at_hour(5).ok("write --add --accomplished 'finished Z'");

    at_hour(5)
        .ok("resume")
        .prints("- half of X [carried, 5 hours old]\n")
        .prints("- finished Y [carried, 3 hours old]\n- finished Z\n")
        .prints("- 12 passed [carried, 5 hours old; a.rs has changed since]\n");
    let carried = at_hour(5).json("resume")["carried"].clone();
    let check = carried
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["field"] == "verification");
    assert_fields(
        check.unwrap(),
        json!({"text": "12 passed", "timestamp": "2024-10-04T00:00:00Z"}),
    );

    // To run the check again is to say it anew.
    at_hour(6).ok("write --add --verification '12 passed'");
    at_hour(6).ok("resume").prints("- 12 passed\n");
}

#[test]
fn a_brief_that_is_read_back_gains_none_of_our_marks() {
    let project = invoices();
    project.ok("write --add --accomplished One");
    project.ok("remember --pin 'Never push'");
    let brief = project.ok("resume").prints("[carried, ").out;

    let other = Project::new();
    other.pipe("write --from -", brief).exits(0);

    assert_fields(
        &resumed(&other),
        json!({
            "in_progress": ["The exporter"],
            "notes": "Staging is down on Fridays",
            "sections": [],
        }),
    );
}
