//! `ledger-format/`: its schemas are those of the code, and its vectors get the stated verdicts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::dispatch::dispatch;
use crate::hooks::hook;
use crate::promises::assert_snapshot;
use crate::support::{Project, assert_contains, assert_fields};
use crate::workflow::WORKFLOW;

fn published(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("ledger-format")
        .join(path)
}

fn published_json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(published(path)).unwrap()).unwrap()
}

fn count_published(folder: &str) -> usize {
    fs::read_dir(published(folder)).unwrap().count()
}

#[test]
fn the_published_schemas_are_those_of_the_code() {
    let schemas = handoff_ledger::event_schemas();
    let specification = fs::read_to_string(published("README.md")).unwrap();

    for (kind, schema) in &schemas {
        assert_snapshot(&format!("ledger-format/schemas/{kind}.json"), schema);
        assert_contains(&specification, &format!("`{kind}`"));
    }
    assert_eq!(count_published("schemas"), schemas.len());
}

/// A ledger with an event of every type.
fn every_type() -> Project {
    let project = Project::with_git();
    record_notes(&project);
    record_workflow(&project);
    record_dispatches(&project);

    let private = project.record("write --task Private");
    project.ok(&format!("redact {private} --reason Private"));
    project
}

fn record_notes(project: &Project) {
    let id = &project.record(crate::write::FULL)[..8];
    project.append(&project.log_file(), "damage\n");

    for command in [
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
        "check -- git --version",
        "feature close p",
        "feature reopen p",
        "feature close p",
        "undo",
        "feature abandon p --reason Unwanted",
    ] {
        project.ok(command);
    }
}

fn record_workflow(project: &Project) {
    project.put("work/current.md", "Ours.");
    project.put(
        WORKFLOW,
        "- {name: build, owner: b}\n- {name: a_gate, owner: a, output: a.json}",
    );
    project.ok("feature new t");
    project.ok("feature edit t --title T");
    project.ok("feature start t");
    project.ok("feature park t");
    project.ok("feature start t");

    project.ok("stage start build --session-id s1");
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "README.md"}});
    hook(project, "PreToolUse", read);
    project.ok("stage block build --needs x");
    project.ok("stage cancel build");
    project.run("stage run build -- no-such-program").exits(1);

    for (verdict, code) in [("no", 1), ("pass", 0)] {
        project.ok("stage start build");
        project.ok("stage finish build");
        project.ok("stage start a_gate");
        project.put("a.json", json!({"verdict": verdict}).to_string());
        project.run("stage finish a_gate").exits(code);
    }
    project.ok("feature close t --no-commit");
}

fn record_dispatches(project: &Project) {
    let verified = dispatch(project, "--must-read README.md");
    let cancelled = dispatch(project, "--must-read README.md");
    project.ok(&format!("dispatch claim {verified}"));
    project.ok(&format!("dispatch amend {verified} --skills s"));
    project.ok(&format!("dispatch return {verified}"));
    project.ok(&format!("dispatch verify {verified} --verdict pass"));
    project.ok(&format!("dispatch cancel {cancelled}"));

    // One write is denied, and the other is noted when the session ends.
    let guarded = dispatch(project, "");
    project.ok(&format!("dispatch claim {guarded} --session-id s1"));
    for path in ["../outside", "inside"] {
        let call = json!({"tool_name": "Write", "tool_input": {"file_path": path}});
        hook(project, "PreToolUse", call);
    }
    hook(project, "SessionEnd", json!({}));
}

#[test]
fn what_is_written_fits_its_schema() {
    let mut unseen: BTreeSet<_> = handoff_ledger::event_schemas()
        .into_iter()
        .map(|(kind, _)| kind)
        .collect();

    for mut event in every_type().events() {
        let kind = event["type"].as_str().unwrap().to_owned();
        let schema = published_json(&format!("schemas/{kind}.json"));
        jsonschema::validate(&schema, &event).unwrap();

        event["body"] = json!({});
        assert!(!jsonschema::is_valid(&schema, &event), "{kind}");

        unseen.remove(&*kind);
    }

    assert_eq!(unseen, BTreeSet::new());
}

#[test]
fn every_vector_gets_its_stated_verdict() {
    let expected = published_json("vectors/expected.json");
    let expected = expected.as_object().unwrap();
    assert_eq!(
        expected.len(),
        count_published("vectors/valid") + count_published("vectors/invalid")
    );

    for (name, verdict) in expected {
        let project = Project::new();
        let vector = fs::read(published("vectors").join(name)).unwrap();
        project.put(".handoff/log/0123456789abcdef.jsonl", vector);

        let code = if name.starts_with("valid/") { 0 } else { 3 };
        let report = project.run("verify --json").exits(code).json();

        if let Some(events) = verdict.get("events") {
            assert_eq!(&report["events"], events, "{name}");
            assert_eq!(&project.json("replay")["events"], events, "{name}");
        } else {
            let problem = json!({"kind": verdict["kind"], "line": verdict["line"]});
            assert_fields(&report["problems"][0], problem);
        }
    }
}
