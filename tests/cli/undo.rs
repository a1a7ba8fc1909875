//! `handoff undo` takes an action back by a new event.

use serde_json::{Value, json};

use crate::support::{Project, VIEW, assert_contains, assert_fields, assert_same_keys};

const CONTENT: [&str; 9] = [
    "task",
    "status",
    "accomplished",
    "next_steps",
    "open_questions",
    "decisions",
    "notes",
    "timestamp",
    "feature_state",
];

fn invoices() -> Project {
    let project = Project::with_git();
    project.ok(
        "write --feature f --task Invoices --next-steps Header Commas --notes 'Staging is down' \
         --open-questions 'Which currency?' --decisions 'Use CSV'",
    );
    project
}

fn resumed(project: &Project) -> Value {
    project.json("resume --feature f --no-check")
}

fn id_of(project: &Project, kind: &str) -> String {
    let resumed = resumed(project);
    let items = resumed["items"].as_array().unwrap();
    let item = items.iter().find(|item| item["kind"] == kind).unwrap();
    item["id"].as_str().unwrap().to_owned()
}

#[test]
fn each_kind_of_action_is_taken_back_and_stays_in_the_log() {
    for (action, restored) in [
        (
            "write --feature f --task Oops --status done --decisions Bad",
            "Commas",
        ),
        (
            "write --done Header --decisions XLSX --replaces DECISION",
            "Use CSV",
        ),
        ("answer QUESTION Euros", "Which currency?"),
        ("forget DECISION", "Use CSV"),
        ("feature close f", "as open"),
        ("feature abandon f", "as open"),
    ] {
        let project = invoices();
        let before = resumed(&project);
        let action = action
            .replace("QUESTION", &id_of(&project, "question"))
            .replace("DECISION", &id_of(&project, "decision"));
        project.ok(&action);

        project.ok("undo").prints("Restored").prints(restored);

        let after = resumed(&project);
        assert_same_keys(&after, &before, &CONTENT);
        assert_eq!(after["answers"], json!([]), "{action}");
        assert_eq!(project.events().len(), 3, "{action}");
        assert_contains(&project.read(VIEW), "Which currency?");
        project.assert_views_come_back(&[VIEW]);
        assert_same_keys(&resumed(&project), &before, &CONTENT);
    }
}

#[test]
fn undoing_again_goes_further_back_and_leaves_no_view_of_nothing() {
    let project = invoices();
    project.ok("write --add --next-steps Docs");

    project.ok("undo").prints("Docs");
    project.ok("undo").prints("Task: Invoices");

    project.run("resume").exits(1);
    project.run("undo").exits(1).says("no recent handoff");
    assert!(!project.path(VIEW).exists());

    project.ok("write --feature f --task Again");
    assert_fields(
        &resumed(&project),
        json!({"task": "Again", "feature_state": "open", "decisions": []}),
    );
}

#[test]
fn a_session_takes_back_its_own_action_and_later_work_stays() {
    let project = invoices();
    let slip = project.record("write --update --next-steps Wrong --session-id a");
    project.ok("write --feature f --add --next-steps Later --session-id b");

    project.run("undo").exits(1).says("another session's");
    project.ok("undo --session-id a");

    assert_eq!(
        resumed(&project)["next_steps"],
        json!(["Later", "Header", "Commas"])
    );
    project
        .run(&format!("undo {slip}"))
        .exits(1)
        .says("taken back already");
}

#[test]
fn an_undo_is_itself_undone_by_its_hash() {
    let project = invoices();
    project.ok("write --add --next-steps Docs");
    let undo = project.record("undo");

    project.ok(&format!("undo {undo}"));

    assert_eq!(
        resumed(&project)["next_steps"],
        json!(["Header", "Commas", "Docs"])
    );
}

#[test]
fn another_kind_of_event_is_refused() {
    let project = invoices();
    let memory = project.record("remember 'Port 8080'");

    project
        .run(&format!("undo {memory}"))
        .exits(1)
        .says("only a handoff, answer, forget or close");
}
