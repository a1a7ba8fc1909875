//! What a release promised: its ledgers open whole, and its commands, flags and tools stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::support::Project;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `UPDATE_SCHEMAS=1` rewrites the file, whose diff must then show additions only.
#[track_caller]
pub fn assert_snapshot(path: &str, text: &str) {
    let file = Path::new(ROOT).join(path);
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    let kept = std::fs::read_to_string(file).unwrap();
    assert!(
        kept == text,
        "{path} differs:\n{}",
        similar::TextDiff::from_lines(&*kept, text).unified_diff()
    );
}

fn frozen(folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut place = Project::new();
    place.root = Path::new(ROOT).join("tests/frozen/format-1").join(folder);
    place.files("")
}

/// Later releases may add keys, and nothing else.
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(members) => members.iter().for_each(|(key, value)| {
            assert_holds(
                now.get(key)
                    .unwrap_or_else(|| panic!("{path}.{key} is gone")),
                value,
                &format!("{path}.{key}"),
            );
        }),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| assert_holds(&now[at], item, &format!("{path}[{at}]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_ledger_of_format_1_gives_the_state_and_views_that_it_gave() {
    let project = Project::with_git();
    frozen("log")
        .iter()
        .for_each(|(name, bytes)| _ = project.put(&format!(".handoff/log/{name}"), bytes));
    project.put(
        crate::workflow::WORKFLOW,
        &frozen("")["workflow.stages.yml"],
    );
    project.ok("verify");
    let kinds: BTreeSet<_> = project
        .events()
        .iter()
        .map(|event| event["type"].to_string())
        .collect();
    assert_eq!(kinds.len(), 37);
    assert_holds(
        &project.json("replay"),
        &serde_json::from_slice(&frozen("")["replay.json"]).unwrap(),
        "",
    );
    project.ok("render").quietly();
    let views = frozen("views");
    assert!(views.len() > 8);
    for (name, bytes) in views {
        assert_eq!(
            project.read(&name),
            String::from_utf8(bytes).unwrap(),
            "{name}"
        );
    }
}

fn reference(project: &Project, command: &str) -> String {
    let help = project.ok(&format!("{command} -h")).out;
    let own = help
        .split("\n\n")
        .filter(|part| command.is_empty() || !part.starts_with("Global options:"));
    let lines: Vec<_> = own
        .flat_map(|part| part.lines().map(str::trim_end).chain([""]))
        .collect();
    let heading = format!(
        "{} handoff{command}",
        if command.matches(' ').count() < 2 {
            "##"
        } else {
            "###"
        }
    );
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below: String = names
        .map(|name| reference(project, &format!("{command} {name}")))
        .collect();
    format!(
        "\n{heading}\n\n```text\n{}\n```\n{below}",
        lines.join("\n").trim()
    )
}

#[test]
fn the_command_reference_is_that_of_the_binary() {
    let preface = "# Commands\n\nThis is what `handoff COMMAND -h` prints. The global options work with every command.\n";
    assert_snapshot(
        "docs/commands.md",
        &format!("{preface}{}", reference(&Project::new(), "")),
    );
}

#[test]
fn completions_and_man_pages_reach_each_commands_flags() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project
            .ok(&format!("completions {shell}"))
            .prints("next-steps")
            .prints("must-not-touch");
    }
    project.ok("man").prints(".TH handoff 1");
    project.ok("man --out-dir pages");
    assert!(
        project
            .read("pages/handoff-index-get-context.1")
            .contains("explain")
    );
}
