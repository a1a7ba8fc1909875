//! Tickets from other trackers' files.

use serde_json::{Value, json};

use super::{blocked, ready_ids};
use crate::support::{Project, assert_contains};

const BEADS: &str = ".beads/issues.jsonl";

fn bead(id: &str, mut fields: Value) -> String {
    for (key, usual) in [
        ("id", json!(id)),
        ("title", json!(format!("Title of {id}"))),
        ("status", json!("open")),
        ("priority", json!(2)),
    ] {
        if fields.get(key).is_none() {
            fields[key] = usual;
        }
    }
    format!("{fields}\n")
}

fn link(kind: &str, target: &str) -> Value {
    json!({"dependencies": [{"depends_on_id": target, "type": kind}]})
}

#[test]
fn beads_come_with_their_links_priorities_and_text() {
    let told = json!({
        "priority": 0.0, "description": "Quote commas", "acceptance_criteria": "Opens in Calc",
        "comments": [{"id": 1, "author": "ann", "text": "And newlines"}],
    });
    let lines = [
        bead("bd-old", json!({"status": "closed"})),
        bead("bd-free", link("blocks", "bd-old")),
        bead("bd-urgent", told),
        bead("bd-waits", link("blocks", "bd-urgent")),
        bead("bd-found", link("discovered-from", "bd-urgent")),
        bead("bd-epic", json!({"issue_type": "epic"})),
        bead("bd-epic.1", link("parent-child", "bd-epic")),
        bead("bd-taken", json!({"status": "in_progress"})),
        bead("bd-mail", json!({"issue_type": "message"})),
    ];
    let project = Project::new();
    project.put(BEADS, lines.concat()).ok("import");

    assert_eq!(ready_ids(&project), "bd-urgent bd-free bd-found bd-epic.1");
    assert_eq!(
        blocked(&project, "bd-waits")["waits_for"],
        json!(["bd-urgent"])
    );
    assert_eq!(
        blocked(&project, "bd-epic")["waits_for"],
        json!(["bd-epic.1"])
    );
    assert_eq!(
        blocked(&project, "bd-taken")["reason"],
        "in progress in beads"
    );
    project
        .ok("resume --feature bd-urgent")
        .prints("Quote commas")
        .prints("Opens in Calc")
        .prints("And newlines");
}

#[test]
fn importing_again_adds_only_what_is_new_or_closed_and_names_a_bad_line() {
    let project = Project::new();
    project.put(BEADS, bead("a", json!({}))).ok("import");
    project.ok("import");
    assert_eq!(project.events().len(), 1);

    let closed = bead("a", json!({"status": "closed"}));
    let lines = [
        closed,
        "<<<<<<< HEAD\n".to_owned(),
        bead("b", link("blocks", "a")),
    ];
    let run = project.put(BEADS, lines.concat()).run("import").exits(1);

    assert_contains(&(run.out + &run.err), "line 2");
    assert_eq!(ready_ids(&project), "b");
}

#[test]
fn backlog_md_is_read_as_people_really_write_it() {
    let task = |front: &str, body: &str| format!("---\r\n{front}\r\n---\r\n\r\n{body}\r\n");
    let project = Project::new();
    project
        .put(
            "backlog/completed/back-1 - Parse.md",
            task("id: BACK-1\r\ntitle: Parse\r\nstatus: To Do", ""),
        )
        .put(
            "backlog/tasks/back-2 - Print.md",
            task(
                "id: BACK-2\r\ntitle: 'Print: all'\r\nstatus: To Do\r\nassignee: @ann\r\n\
                 dependencies:\r\n  - task-1",
                "<!-- AC:BEGIN -->\r\n- [ ] #1 Fits on A4\r\n<!-- AC:END -->",
            ),
        )
        .put(
            "backlog/tasks/back-10 - Mail.md",
            task(
                "id: BACK-10\r\ntitle: Mail\r\nstatus: To Do\r\npriority: high",
                "",
            ),
        )
        .put(
            "backlog/tasks/back-11 - Sign.md",
            task(
                "id: BACK-11\r\ntitle: Sign\r\nstatus: To Do\r\ndependencies: [back-2, task-99]",
                "",
            ),
        );

    project.ok("import").says("task-99");

    assert_eq!(ready_ids(&project), "BACK-10 BACK-2");
    let waits_for = json!(["BACK-2", "task-99"]);
    assert_eq!(blocked(&project, "BACK-11")["waits_for"], waits_for);
    project
        .ok("resume --feature BACK-2")
        .prints("Print: all")
        .prints("Fits on A4")
        .omits("AC:BEGIN");
}

#[test]
fn task_masters_subtasks_and_tags_keep_their_ids_apart() {
    let subtasks = json!([
        {"id": 1, "title": "Read", "status": "done"},
        {"id": 2, "title": "Check", "status": "pending", "dependencies": [1]},
        {"id": 3, "title": "Store", "status": "pending", "dependencies": [2, "1.1"]},
    ]);
    let file = json!({
        "master": {"tasks": [
            {"id": 1, "title": "Upload", "status": "pending", "subtasks": subtasks},
            {"id": "2", "title": "Dropped", "status": "cancelled"},
            {"id": 3, "title": "Thumbnails", "status": "pending", "dependencies": [2]},
        ]},
        "mobile": {"tasks": [
            {"id": 1, "title": "Camera", "priority": "critical", "testStrategy": "On a phone"},
        ]},
    });
    let project = Project::new();
    project.put(
        ".taskmaster/tasks/tasks.json",
        format!("\u{feff}```json\n{file:#}\n```\n"),
    );

    project.ok("import");

    assert_eq!(ready_ids(&project), "mobile-1 1.2");
    assert_eq!(blocked(&project, "1.3")["waits_for"], json!(["1.2"]));
    assert_contains(&blocked(&project, "3")["reason"].to_string(), "abandoned");
    project.ok("resume --feature mobile-1").prints("On a phone");
}

#[test]
fn depends_on_in_the_backlogs_own_file_is_honoured() {
    let backlog = json!([
        {"id": "F-1", "title": "Second", "status": "pending", "depends_on": ["F-2"]},
        {"id": "F-2", "title": "First", "status": "pending"},
    ]);

    for command in ["workflow init", "import backlog/features.json"] {
        let project = Project::with_git();
        project.put("backlog/features.json", backlog.to_string());
        project.ok(command);

        assert_eq!(ready_ids(&project), "F-2");
        assert_eq!(blocked(&project, "F-1")["waits_for"], json!(["F-2"]));
    }
}

#[test]
fn a_ticket_whose_text_is_redacted_keeps_its_place_in_the_backlog() {
    let project = Project::with_git();
    let backlog = json!({"features": [
        {"id": "A", "title": "First", "status": "pending"},
        {"id": "B", "title": "Second", "status": "pending", "depends_on": ["A"]},
        {"id": "C", "title": "Third", "status": "pending", "on_hold": "Waiting for Initech",
         "gates": {"review": "Initech objects"}},
    ]});
    project.put("../old/backlog/features.json", backlog.to_string());
    project.ok("import ../old/backlog/features.json");

    for event in project.events() {
        if event["type"] == "feature.created" {
            let hash = event["hash"].as_str().unwrap();
            project.ok(&format!("redact {hash} --reason Private"));
        }
    }

    assert_eq!(ready_ids(&project), "A");
    assert!(!project.text_below(".handoff/log").contains("Initech"));
}

#[test]
fn a_dry_run_counts_a_ticket_that_is_in_two_files_once() {
    let project = Project::with_git();
    let ticket = bead("bd-1", json!({}));
    project.put("a.jsonl", &ticket).put("b.jsonl", &ticket);

    let said = project.ok("import --dry-run a.jsonl b.jsonl").out;

    assert_eq!(said.matches("would import 1 ticket").count(), 1, "{said}");
}
