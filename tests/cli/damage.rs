//! Finding and repairing damage to the log.

use serde_json::json;

use crate::support::Project;

fn damaged(change: impl FnOnce(&mut Vec<String>)) -> Project {
    let project = Project::with_git();
    (1..=5).for_each(|number| drop(project.ok(&format!("write --task T --notes note{number}"))));
    let mut lines = project
        .read(&project.log_file())
        .lines()
        .map(|line| format!("{line}\n"))
        .collect();
    change(&mut lines);
    project.put(&project.log_file(), lines.concat());
    project
}

#[test]
fn each_kind_of_damage_is_named_and_repaired() {
    type Change = fn(&mut Vec<String>);
    let cases: [(&str, u64, usize, Change); 11] = [
        ("edited", 2, 5, |lines| _ = lines[1].pop()),
        ("edited", 2, 4, |lines| {
            lines[1] = lines[1].replace("note2", "nope2")
        }),
        ("edited", 5, 4, |lines| {
            lines[4] = lines[4].replace("\"main\"", "\"mine\"")
        }),
        ("edited", 3, 4, |lines| {
            lines[2] = format!(
                "{}\"body\":null}}\n",
                lines[2].split("\"body\":").next().unwrap()
            )
        }),
        ("deleted", 3, 4, |lines| drop(lines.remove(2))),
        ("deleted", 1, 4, |lines| drop(lines.remove(0))),
        ("reordered", 3, 5, |lines| lines.swap(1, 2)),
        ("inserted", 3, 5, |lines| lines.insert(2, "hello\n".into())),
        ("inserted", 4, 5, |lines| lines.insert(3, lines[0].clone())),
        ("truncated", 4, 3, |lines| lines.truncate(3)),
        ("conflict_marker", 2, 5, |lines| {
            lines.insert(1, "<<<<<<< HEAD\n".into())
        }),
    ];
    for (kind, line, intact, change) in cases {
        let project = damaged(change);
        let report = project.run("verify --json").exits(3).json();
        let problem = &report["problems"][0];
        assert_eq!(
            (&report["ok"], &problem["kind"], &problem["line"]),
            (&json!(false), &json!(kind), &json!(line)),
            "{report}"
        );
        assert_eq!(
            format!(".handoff/{}", problem["file"].as_str().unwrap()),
            project.log_file()
        );
        project.ok("repair").prints("Repaired");
        let report = project.json("verify");
        assert_eq!(report["events"], intact + 1, "{kind}: {report}");
        assert_eq!(
            report["notes"].to_string().contains("gap"),
            intact < 5,
            "{kind}: {report}"
        );
        project.ok("write --task T").omits("damaged");
        project.ok("repair").prints("Nothing is damaged");
    }
}

#[test]
fn altered_text_is_never_served_and_never_blocks_a_write() {
    let project = damaged(|lines| lines[4] = lines[4].replace("note5", "evil5"));
    project.remove(crate::support::VIEW);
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
    assert!(project.displaced().contains("evil5"));
}

#[test]
fn a_line_altered_after_it_was_cached_is_not_served() {
    let project = Project::new();
    project.ok(&format!(
        "write --task T --notes '{0} true {0}'",
        "padding ".repeat(30)
    ));
    project.edit(&project.log_file(), " true ", " fake ");
    project.remove(crate::support::VIEW);
    project
        .run("resume")
        .exits(3)
        .omits("fake")
        .says("handoff verify");
}

#[test]
fn a_lost_handoff_comes_back_from_its_view() {
    damaged(|lines| lines.truncate(4))
        .ok("resume")
        .says("the ledger lacked")
        .prints("note5");
}
