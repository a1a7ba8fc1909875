//! `ledger-format/`: its schemas are those of the code, and its vectors get the stated verdicts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Project;

fn published(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("ledger-format")
        .join(path)
}

#[test]
fn the_published_schemas_are_those_of_the_code() {
    let schemas = handoff_ledger::event_schemas();
    for (kind, schema) in &schemas {
        let path = published(&format!("schemas/{kind}.json"));
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, schema).unwrap();
        }
        assert!(
            fs::read_to_string(path).is_ok_and(|file| file == *schema),
            "{kind} differs; run with UPDATE_SCHEMAS=1"
        );
        assert!(
            fs::read_to_string(published("README.md"))
                .unwrap()
                .contains(&format!("`{kind}`")),
            "{kind} is not in the specification"
        );
    }
    assert_eq!(
        fs::read_dir(published("schemas")).unwrap().count(),
        schemas.len()
    );
}

/// A ledger with an event of every type.
fn every_type() -> Project {
    let project = Project::with_git();
    let id = &project.record(crate::write::FULL)[..8];
    project.append(&project.log_file(), "damage\n");
    let commands = [
        "repair",
        &format!("answer {id}-q1 Eight"),
        &format!("forget {id}-d1"),
        "progress append --plan-id p --step s --status done",
        "index create i --context-files a.md",
        "index add-output i Coder out.json '{\"n\": 1}'",
        "index add-files i --reference-files b.rs",
        "index remove i a.md",
        "role write analyst --feature i --status clarification_needed --questions Why",
        "journal create i Request --rice-score 4.5 --adr 1 Title a.md",
        "journal stage-complete i Design a.md",
        "journal decide i Decision Reason",
        "remember Something --tag t",
        "feature close p",
        "feature reopen p",
        "feature abandon p --reason Unwanted",
    ];
    commands
        .iter()
        .for_each(|command| drop(project.ok(command)));
    project.put("work/current.md", "Ours.").put(
        crate::workflow::WORKFLOW,
        "- {name: build, owner: b}\n- {name: a_gate, owner: a, output: a.json}",
    );
    for command in [
        "feature new t",
        "feature edit t --title T",
        "feature start t",
        "stage start build",
        "stage block build --needs x",
        "stage cancel build",
    ] {
        project.ok(command);
    }
    project.run("stage run build -- no-such-program").exits(1);
    for (verdict, code) in [("no", 1), ("pass", 0)] {
        ["start build", "finish build", "start a_gate"]
            .iter()
            .for_each(|step| drop(project.ok(&format!("stage {step}"))));
        project
            .put("a.json", json!({"verdict": verdict}).to_string())
            .run("stage finish a_gate")
            .exits(code);
    }
    project.ok("feature close t --no-commit");
    let [id, other] =
        [(); 2].map(|()| crate::dispatch::dispatch(&project, "--must-read README.md"));
    for step in [
        format!("claim {id}"),
        format!("amend {id} --skills s"),
        format!("return {id}"),
        format!("verify {id} --verdict pass"),
        format!("cancel {other}"),
    ] {
        project.ok(&format!("dispatch {step}"));
    }
    project.ok(&format!(
        "dispatch claim {} --session-id s1",
        crate::dispatch::dispatch(&project, "")
    ));
    for path in ["../outside", "inside"] {
        crate::hooks::hook(
            &project,
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": path}}),
        );
    }
    crate::hooks::hook(&project, "SessionEnd", json!({}));
    project.ok(&format!(
        "redact {} --reason Private",
        project.record("write --task Private")
    ));
    project
}

#[test]
fn what_is_written_fits_its_schema() {
    let mut unseen: BTreeSet<_> = handoff_ledger::event_schemas()
        .into_iter()
        .map(|(kind, _)| kind)
        .collect();
    for mut event in every_type().events() {
        let kind = event["type"].as_str().unwrap().to_owned();
        let schema =
            serde_json::from_slice(&fs::read(published(&format!("schemas/{kind}.json"))).unwrap())
                .unwrap();
        jsonschema::validate(&schema, &event).unwrap();
        event["body"] = json!({});
        assert!(!jsonschema::is_valid(&schema, &event), "{kind}");
        unseen.remove(&*kind);
    }
    assert_eq!(unseen, BTreeSet::new());
}

#[test]
fn every_vector_gets_its_stated_verdict() {
    let expected: Value =
        serde_json::from_slice(&fs::read(published("vectors/expected.json")).unwrap()).unwrap();
    let files: usize = ["valid", "invalid"]
        .iter()
        .map(|dir| {
            fs::read_dir(published("vectors").join(dir))
                .unwrap()
                .count()
        })
        .sum();
    assert_eq!(expected.as_object().unwrap().len(), files);
    for (name, verdict) in expected.as_object().unwrap() {
        let project = Project::new();
        project.put(
            ".handoff/log/0123456789abcdef.jsonl",
            fs::read(published("vectors").join(name)).unwrap(),
        );
        let report = project
            .run("verify --json")
            .exits(if name.starts_with("valid/") { 0 } else { 3 })
            .json();
        match verdict.get("events") {
            Some(events) => {
                assert_eq!(
                    (&report["events"], &project.json("replay")["events"]),
                    (events, events),
                    "{name}"
                )
            }
            None => ["kind", "line"].iter().for_each(|key| {
                assert_eq!(report["problems"][0][key], verdict[key], "{name}: {report}")
            }),
        }
    }
}
