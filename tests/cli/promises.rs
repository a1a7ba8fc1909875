//! What a release promised: its ledgers open whole, and its reference says what the binary does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::help::{HelpPage, help_pages};
use crate::support::{Project, assert_contains};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The file must hold this text. `UPDATE_SCHEMAS=1` rewrites it, and the tests in `released` then
/// catch whatever was removed from the commands and the tools.
#[track_caller]
pub fn assert_snapshot(path: &str, text: &str) {
    let file = Path::new(ROOT).join(path);
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&file, text).unwrap();
    }

    let kept = fs::read_to_string(file).unwrap_or_default();
    assert!(
        kept == text,
        "{path} differs; if that is meant, run with UPDATE_SCHEMAS=1:\n{}",
        similar::TextDiff::from_lines(&*kept, text).unified_diff()
    );
}

fn frozen(ledger: &str, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut place = Project::new();
    place.root = Path::new(ROOT)
        .join("tests/frozen")
        .join(ledger)
        .join(folder);
    place.files("")
}

/// Later releases may add keys, and nothing else.
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(members) => {
            for (key, value) in members {
                let Some(member) = now.get(key) else {
                    panic!("{path}.{key} is gone");
                };
                assert_holds(member, value, &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (index, item) in items.iter().enumerate() {
                assert_holds(&now[index], item, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_ledger_of_format_1_gives_the_state_and_views_that_it_gave() {
    assert_opens_whole("format-1", 37);
}

#[test]
fn a_ledger_of_the_second_release_gives_the_state_and_views_that_it_gave() {
    assert_opens_whole("release-2/ledger", 41);
}

/// `ledger` is a folder of `tests/frozen`, whose log has this many types of event.
fn assert_opens_whole(ledger: &str, event_types: usize) {
    let project = Project::with_git();
    let files = frozen(ledger, "");
    project.at(".handoff/log").put_all(&frozen(ledger, "log"));
    project.put(crate::workflow::WORKFLOW, &files["workflow.stages.yml"]);

    project.ok("verify");
    let kinds: BTreeSet<_> = project
        .events()
        .iter()
        .map(|event| event["type"].to_string())
        .collect();
    assert_eq!(kinds.len(), event_types);

    let state = serde_json::from_slice(&files["replay.json"]).unwrap();
    assert_holds(&project.json("replay"), &state, "");

    project.ok("render").quietly();
    let views = frozen(ledger, "views");
    assert!(views.len() > 8);
    for (name, bytes) in views {
        assert_eq!(
            project.read(&name),
            String::from_utf8(bytes).unwrap(),
            "{name}"
        );
    }
}

/// A command's part of the reference. Only the first page keeps the global options.
fn reference_section(page: &HelpPage) -> String {
    let mut text = String::new();
    for paragraph in page.text.split("\n\n") {
        if paragraph.starts_with("Global options:") && !page.command.is_empty() {
            continue;
        }
        for line in paragraph.lines() {
            text.push_str(line.trim_end());
            text.push('\n');
        }
        text.push('\n');
    }

    let marks = if page.command.contains(' ') {
        "###"
    } else {
        "##"
    };
    let heading = format!("{marks} handoff {}", page.command);
    format!(
        "\n{}\n\n```text\n{}\n```\n",
        heading.trim_end(),
        text.trim()
    )
}

#[test]
fn the_command_reference_is_that_of_the_binary() {
    let preface = "# Commands\n\nThis is what `handoff COMMAND -h` prints. \
        The global options work with every command.\n";
    let sections: String = help_pages().iter().map(reference_section).collect();

    assert_snapshot(
        "docs/reference/commands.md",
        &format!("{preface}{sections}"),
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
    assert_contains(
        &project.read("pages/handoff-index-get-context.1"),
        "explain",
    );
}
