//! The progress table.

use serde_json::json;

use crate::support::{Project, TABLE};

#[test]
fn rows_are_appended_listed_and_counted_by_their_latest_status() {
    let project = Project::new();
    project.ok("progress append --plan-id p --step one --status started --agent coder");
    project.ok(
        "progress append --plan-id p --step one --status done --agent coder --message 'a | b\nc'",
    );
    project.ok(
        "progress append --plan-id q --step two --status skipped --agent x \
         --timestamp 2026-01-02T03:04:05Z",
    );

    assert!(project.read(TABLE).ends_with(
        "| a \\| b&#10;c |\n| 2026-01-02T03:04:05Z | q | two | ⏭️  skipped | x | — |\n"
    ));
    assert_eq!(
        project.json("progress list --plan-id p")[1]["message"],
        "a | b\nc"
    );
    assert_eq!(
        project.json("progress summary")[0],
        json!({"plan_id": "p", "total": 1, "done": 1, "failed": 0, "skipped": 0, "started": 0})
    );
    project.assert_views_come_back(&[TABLE]);
}

#[test]
fn identical_rows_stay_apart_and_are_not_read_back_as_new() {
    let project = Project::new();
    let row = "progress append --plan-id p --step s --status done --timestamp 2026-01-02";
    project.ok(row);
    project.ok(row);

    project.remove(".handoff/cache");
    project.ok(row).quietly();

    assert_eq!(project.events().len(), 3);
    assert_eq!(project.read(TABLE).matches("| p |").count(), 3);
}
