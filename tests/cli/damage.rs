//! Finding and repairing damage to the log.

use serde_json::json;

use crate::support::{Project, VIEW, assert_contains, assert_fields};

/// A ledger of five handoffs, after a change to its lines.
fn damaged(change: impl FnOnce(&mut Vec<String>)) -> Project {
    let project = Project::with_git();
    for number in 1..=5 {
        project.ok(&format!("write --task T --notes note{number}"));
    }

    let log = project.log_file();
    let mut lines = project
        .read(&log)
        .split_inclusive('\n')
        .map(str::to_owned)
        .collect();
    change(&mut lines);
    project.put(&log, lines.concat());
    project
}

struct Damage {
    change: fn(&mut Vec<String>),
    /// What `verify` calls it.
    kind: &'static str,
    /// Where `verify` finds it, counting from 1.
    line: u64,
    /// How many of the five events a repair keeps.
    intact: usize,
}

const DAMAGES: [Damage; 11] = [
    Damage {
        change: |lines| lines[1] = lines[1].replace('\n', ""),
        kind: "edited",
        line: 2,
        intact: 5,
    },
    Damage {
        change: |lines| lines[1] = lines[1].replace("note2", "nope2"),
        kind: "edited",
        line: 2,
        intact: 4,
    },
    Damage {
        change: |lines| lines[4] = lines[4].replace("\"main\"", "\"mine\""),
        kind: "edited",
        line: 5,
        intact: 4,
    },
    Damage {
        change: |lines| lines[2] = without_body(&lines[2]),
        kind: "edited",
        line: 3,
        intact: 4,
    },
    Damage {
        change: |lines| {
            lines.remove(2);
        },
        kind: "deleted",
        line: 3,
        intact: 4,
    },
    Damage {
        change: |lines| {
            lines.remove(0);
        },
        kind: "deleted",
        line: 1,
        intact: 4,
    },
    Damage {
        change: |lines| lines.swap(1, 2),
        kind: "reordered",
        line: 3,
        intact: 5,
    },
    Damage {
        change: |lines| lines.insert(2, "hello\n".into()),
        kind: "inserted",
        line: 3,
        intact: 5,
    },
    Damage {
        change: |lines| lines.insert(3, lines[0].clone()),
        kind: "inserted",
        line: 4,
        intact: 5,
    },
    Damage {
        change: |lines| lines.truncate(3),
        kind: "truncated",
        line: 4,
        intact: 3,
    },
    Damage {
        change: |lines| lines.insert(1, "<<<<<<< HEAD\n".into()),
        kind: "conflict_marker",
        line: 2,
        intact: 5,
    },
];

/// The line as a redaction would leave it, although none was recorded.
fn without_body(line: &str) -> String {
    let (header, _) = line.split_once("\"body\":").unwrap();
    format!("{header}\"body\":null}}\n")
}

#[test]
fn each_kind_of_damage_is_named_and_repaired() {
    for Damage {
        change,
        kind,
        line,
        intact,
    } in DAMAGES
    {
        let project = damaged(change);
        let file = project.log_file().replace(".handoff/", "");

        let report = project.run("verify --json").exits(3).json();
        assert_eq!(report["ok"], false);
        assert_fields(
            &report["problems"][0],
            json!({"kind": kind, "line": line, "file": file}),
        );

        // The repair is an event itself.
        project.ok("repair").prints("Repaired");
        let report = project.json("verify");
        let notes_a_gap = report["notes"].to_string().contains("gap");
        assert_eq!(report["events"], intact + 1, "{kind}: {report}");
        assert_eq!(notes_a_gap, intact < 5, "{kind}: {report}");

        project.ok("write --task T").omits("damaged");
        project.ok("repair").prints("Nothing is damaged");
    }
}

#[test]
fn altered_text_is_never_served_and_never_blocks_a_write() {
    let project = damaged(|lines| lines[4] = lines[4].replace("note5", "evil5"));
    project.remove(VIEW);

    project
        .ok("resume")
        .says("damaged")
        .prints("note4")
        .omits("evil");
    project.ok("log --json").omits("evil");

    project.ok("write --task T --notes after");
    project.ok("resume").prints("after");
    assert_eq!(project.run("verify --json").exits(3).json()["chains"], 2);

    project.ok("repair");
    assert_contains(&project.displaced(), "evil5");
}

#[test]
fn a_line_altered_after_it_was_cached_is_not_served() {
    let project = Project::new();
    project.ok(&format!(
        "write --task T --notes '{0} true {0}'",
        "padding ".repeat(30)
    ));

    project.edit(&project.log_file(), " true ", " fake ");
    project.remove(VIEW);

    project
        .run("resume")
        .exits(3)
        .omits("fake")
        .says("handoff verify");
}

#[test]
fn a_lost_handoff_comes_back_from_its_view() {
    let project = damaged(|lines| lines.truncate(4));

    project
        .ok("resume")
        .says("the ledger lacked")
        .prints("note5");
}

#[test]
fn status_warns_of_damage_once() {
    let project = damaged(|lines| lines.insert(1, "not an event".to_owned()));
    project.remove(".handoff/cache");

    let warnings = project.run("status").err;

    assert_eq!(warnings.matches("is damaged").count(), 1, "{warnings}");
}
