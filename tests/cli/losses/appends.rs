//! Another tool, which takes no lock, appends to a view while we write it.

use std::fs::{File, OpenOptions};
use std::io::Write;

use super::stepped::Stepped;
use crate::support::{Project, TABLE, VIEW};

const APPEND: &str = "progress append --plan-id f --step mine --status done";
const THEIR_ROW: &str = "| 2026-01-01T00:00:00Z | f | theirs | done | other | hi |\n";

fn with_table() -> Project {
    let project = Project::with_git();
    project.ok(APPEND);
    project
}

fn open_table(project: &Project) -> File {
    let mut options = OpenOptions::new();
    options.append(true).open(project.path(TABLE)).unwrap()
}

/// Makes the next write replace the table's file, as this row belongs before the others.
fn add_an_earlier_row(project: &Project) {
    let row = "| 2020-01-01T00:00:00Z | f | earlier | done | other | hi |\n";
    open_table(project).write_all(row.as_bytes()).unwrap();
}

#[track_caller]
fn assert_recorded_once(project: &Project) {
    project.ok(APPEND);

    let log = project.ok("log").out;
    assert_eq!(log.matches("theirs").count(), 1, "{log}");
    assert_eq!(project.read(TABLE).matches("theirs").count(), 1);
}

#[test]
fn a_row_added_while_we_append_reaches_the_ledger() {
    for point in ["before rendering", "before appending to a view"] {
        let project = with_table();

        let mut ours = Stepped::start(&project, APPEND);
        ours.run_to(point);
        open_table(&project)
            .write_all(THEIR_ROW.as_bytes())
            .unwrap();
        ours.finish().exits(0);

        assert_recorded_once(&project);
    }
}

#[test]
fn a_row_added_while_we_rebuild_reaches_the_ledger() {
    for point in ["before rendering", "before replacing a view"] {
        let project = with_table();
        add_an_earlier_row(&project);

        let mut ours = Stepped::start(&project, APPEND);
        ours.run_to(point);
        open_table(&project)
            .write_all(THEIR_ROW.as_bytes())
            .unwrap();
        ours.finish().exits(0);

        assert_recorded_once(&project);
    }
}

#[test]
fn a_row_added_to_the_file_that_we_have_just_replaced_reaches_the_ledger() {
    let project = with_table();
    add_an_earlier_row(&project);

    let mut opened_before = open_table(&project);
    project.ok(APPEND);
    opened_before.write_all(THEIR_ROW.as_bytes()).unwrap();

    assert_recorded_once(&project);
}

#[test]
fn an_edit_of_the_handoff_through_a_handle_from_before_its_replacement_is_kept() {
    for command in ["resume", "write --add --notes third"] {
        let project = Project::new();
        project.ok("write --task T");
        let opened = OpenOptions::new().append(true).open(project.path(VIEW));
        let mut editor = opened.unwrap();
        project.ok("write --add --notes second");

        editor.write_all(b"My own line\n").unwrap();

        project
            .ok(command)
            .says("held text that is not in the ledger");
        assert_eq!(project.displaced().matches("My own line").count(), 1);
        project.ok(command).quietly();
    }
}
