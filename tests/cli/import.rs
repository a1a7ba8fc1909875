//! Notes as people really write them, and older tools' files.

use handoff_ledger::{Import, Ledger};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{JSONL, Project, TABLE, VIEW, seeded};

const NOTE: &str = "# Handoff: Move sessions to Redis\n\n**Date:** December 11, 2024\n**Status:** complete\n\n### ✅ Done\n\
    1. Added the client\n2. Wrote the adapter, whose line is long enough for an editor to\n   wrap it\n\n### Not done yet\n- [x] Chose a TTL\n- [ ] Migrate old sessions\n\n\
    ### Read first\n| File | Why |\n|---|---|\n| `src/store.rs:22-33` | the adapter |\n\n### Blockers\nNone\n\n### Rollback plan\n```sh\n# Done\nflip the flag\n```\n";

fn read(text: impl AsRef<[u8]>) -> Value {
    let mut handoff = Project::new()
        .pipe("import - --dry-run --json", text)
        .exits(0)
        .json()["files"][0]["handoff"]
        .take();
    handoff.as_object_mut().unwrap().remove("hash");
    handoff
}

#[test]
fn a_note_is_read_by_meaning_and_the_rest_is_kept() {
    let handoff = read(NOTE);
    let expected = json!({
        "task": "Move sessions to Redis", "status": "in_progress", "timestamp": "2024-12-11T00:00:00Z", "blockers": [], "next_steps": ["Migrate old sessions"],
        "accomplished": ["Added the client", "Wrote the adapter, whose line is long enough for an editor to wrap it", "Chose a TTL"],
        "sections": [{"heading": "Rollback plan", "text": "```sh\n# Done\nflip the flag\n```"}, {"heading": "Status as written", "text": "complete"}],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&handoff[key], value, "{key}"));
    assert_eq!(
        handoff["search_hints"]["file_paths"],
        json!(["`src/store.rs:22-33` — the adapter"])
    );
}

#[test]
fn marks_and_column_titles_keep_their_meaning() {
    let handoff = read(
        "# Handoff\n**Date:** 2024-12-11 | **Branch:** x\n## Completed\n✅ Login\n❌ OAuth\n## Decisions\n| Chosen | Rejected |\n|---|---|\n| Redis | Memcached |\n",
    );
    assert_eq!(
        (&handoff["accomplished"], &handoff["next_steps"]),
        (&json!(["Login"]), &json!(["❌ OAuth"]))
    );
    assert_eq!(
        handoff["decisions"],
        json!(["Chosen: Redis — Rejected: Memcached"])
    );
    assert_eq!(handoff["timestamp"], "2024-12-11T00:00:00Z");
    assert_eq!(
        read("# Handoff\n## Things\n- one\n")["task"],
        "Handoff from stdin"
    );
}

#[test]
fn sections_need_no_headings() {
    for text in [
        "Goal: Ship it\nDone:\n- built\nNext:\n- test\n",
        "- **Goal:** Ship it\n- State:\n  - Done: built\n  - Next: test\n",
        "<goal>Ship it</goal>\n<completed_work>\n- built\n</completed_work>\n<next_action>\ntest\n</next_action>\n",
        "==== GOAL ====\nShip it\n==== DONE ====\n• built\n==== TODO ====\n• test\n",
        "---\ntask: Ship it\nstatus: wip\n---\n## Сделано\nbuilt\n\n---\n## 次のステップ\n* test\n",
        "# Ship it\n## Session 2024-01-01\n### Next\n- stale\n## Session 2024-02-01\n### Done\n- built\n### Next\n- test\n",
    ] {
        let handoff = read(text);
        assert_eq!(
            json!([
                handoff["task"],
                handoff["accomplished"],
                handoff["next_steps"]
            ]),
            json!(["Ship it", ["built"], ["test"]]),
            "{text}"
        );
    }
}

#[test]
fn how_a_file_was_saved_makes_no_difference() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{NOTE}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<_>>()
    };
    for bytes in [
        NOTE.replace('\n', " \r\n").replace(' ', "\u{a0}").into(),
        format!("\u{feff}{NOTE}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(read(bytes), read(NOTE));
    }
    assert_eq!(
        read("---\ntask: Fix: issue #12\nstatus: ready\ndate: 2024-01-02\n---\n")["task"],
        "Fix: issue #12"
    );
    assert_eq!(read("task: T\nstatus: ready\n")["status"], "ready");
}

#[test]
fn binary_and_empty_files_are_refused_by_name_while_the_others_come_in() {
    let project = Project::new();
    project
        .put("a.md", [0x89, 0, 1])
        .put("b.md", " \n")
        .put("c.md", NOTE);
    project
        .run("import a.md b.md c.md d.md")
        .exits(1)
        .says("a.md is a binary")
        .says("b.md is empty")
        .says("d.md")
        .prints("c.md: imported 1 handoff");
}

#[test]
fn a_project_adds_its_own_headings() {
    let project = Project::new();
    project
        .put(
            ".handoff/config.toml",
            "[headings]\nnext_steps = ['Volgende stappen']",
        )
        .pipe("write --from -", "# T\n## Volgende stappen\n- a\n")
        .exits(0);
    assert_eq!(project.json("resume")["next_steps"], json!(["a"]));
}

fn with_old_files() -> Project {
    let (journals, view, _) = crate::journal::full();
    let project = Project::new();
    project
        .put(&view, journals.read(&view))
        .put("HANDOFF.md", NOTE);
    project.put(JSONL, concat!(
        r#"{"session_id": "a", "timestamp": "2024-03-01T10:00:00Z", "task": "Old", "status": "blocked", "next_steps": ["wait"], "resume_prompt": "x"}"#, "\n",
        r#"{"timestamp": "2024-03-02T10:00:00+00:00", "summary": "Other", "status": "completed", "pending": ["more"], "key_decisions": ["k"], "search_hints": {"files": ["f.py"], "glob_patterns": ["*.py"]}}"#, "\n",
    ));
    project.put(TABLE, "# Log\n\n| Timestamp (UTC) | Plan ID | Step | Status | Agent | Message |\n|--|--|--|--|--|--|\n| 2024-03-01T10:00:00Z | old | s | ✅ done | a | x \\| y |\n");
    let agent = json!({"outputs": ["o.json"], "metadata": {"z": 1, "a": [2]}, "timestamp": "2024-03-01T10:00:01.500Z"});
    let index = json!({"feature": "old", "created": "2024-03-01T10:00:00.000Z", "updated": "2024-03-01T10:00:01.500Z", "agents": {"B": agent, "A": agent}, "contextFiles": ["c.md"], "referenceFiles": []});
    project.put(".tmp/context-index/old.json", format!("{index:#}"));
    project.put(
        "work/T-1/.context/reviewer-context-spec.md",
        "# Reviewer Context\n## Status\ncompleted\n## Findings\n- Fine\n",
    );
    project
}

#[test]
fn the_usual_files_are_found_taken_once_and_left_as_they_are() {
    let project = with_old_files();
    let before = project.files("");
    project
        .ok("import --dry-run")
        .prints("would import 2 handoffs")
        .prints("  next_steps: Migrate old sessions");
    assert_eq!(project.files(""), before);
    assert_eq!(project.json("import")["imported"], 7);
    assert_eq!(
        (&project.json("import")["imported"], project.events().len()),
        (&json!(0), 7)
    );
    before
        .iter()
        .for_each(|(name, bytes)| assert_eq!(&project.files("")[name], bytes, "{name}"));

    let other = project.json("resume --feature other");
    assert_eq!(
        json!([
            other["status"],
            other["timestamp"],
            other["next_steps"],
            other["decisions"]
        ]),
        json!(["in_progress", "2024-03-02T10:00:00Z", ["more"], ["k"]])
    );
    assert_eq!(project.json("progress list")[0]["message"], "x | y");
    assert_eq!(
        project.json("role show reviewer --scope spec --feature T-1")["findings"],
        json!(["Fine"])
    );
    let note = project.ok("resume").prints("flip the flag").omits("Old\n");
    assert!(project.read(VIEW).contains("Rollback plan"), "{}", note.out);
    assert_eq!(
        project
            .ok(&format!("show {} --source", project.json("resume")["hash"]))
            .out,
        NOTE
    );
    project.ok("render");
    before
        .iter()
        .filter(|(name, _)| name.starts_with(".tmp"))
        .for_each(|(name, bytes)| assert_eq!(project.read(name).as_bytes(), bytes, "{name}"));
    assert_eq!(
        project.json("import")["imported"],
        0,
        "our own views hold nothing new"
    );
}

#[test]
fn a_bad_line_is_named_by_number_and_the_others_are_imported() {
    let project = Project::new();
    let line = |number: usize| {
        if number == 3 {
            "{\"task\": cut\n".to_owned()
        } else {
            format!(
                "{{\"task\": \"T{}\", \"notes\": \"{number}\"}}\n",
                number % 7
            )
        }
    };
    project.put("old.jsonl", (1..=5200).map(line).collect::<String>());
    project
        .run("import old.jsonl")
        .exits(1)
        .says("old.jsonl: line 3")
        .prints("5199 handoffs");
    assert_eq!(project.json("resume --feature t6")["notes"], "5200");
    project.ok("verify").prints("5199 intact");
}

#[test]
fn an_older_note_does_not_replace_a_newer_handoff() {
    let project = Project::new();
    project
        .put("old.md", NOTE)
        .ok("write --task Current --feature f");
    project.ok("import old.md --feature f");
    assert_eq!(project.json("resume")["task"], "Current");
}

#[test]
fn a_handoff_written_by_hand_into_an_unused_project_is_resumed() {
    let project = Project::new();
    project.put(VIEW, "---\nsession_id: \"unknown\"\ntimestamp: \"2026-03-14T10:30:00Z\"\ntask: \"By hand\"\nstatus: \"blocked\"\n---\n\n## Search Hints\n### Grep Patterns\n\nclass A\ndef b\n");
    assert_eq!(
        project.json("resume")["search_hints"]["grep_patterns"],
        json!(["class A", "def b"])
    );
    project.ok("resume").quietly();
    assert_eq!(project.events().len(), 1);
}

proptest! {
    #![proptest_config(seeded(400))]

    /// Each `@` becomes a word of its own, which must be in the handoff's fields.
    #[test]
    fn no_imported_word_is_lost(lines in prop::collection::vec(prop::sample::select(vec![
        "", "", "@", "@ @.", "# @", "## @", "## Done", "### Next steps", "## Key files", "## Grep patterns", "## Notes", "## Goal", "## Status", "#### @:",
        "- @", "  - @", "1. @", "- [ ] @", "- [x] @", "    @", "> @", "```", "~~~", "---", "===", "| @ | @ |", "| File | Why |\n|---|---|", "| @ | @ | @ |", "@: @", "Next: @", "**Done:** @",
        "**@**", "Status: @", "Date: @", "task: @", "Branch: @", "<@>", "<next>", "</next>", "<!-- @ -->", "[@]: @", "==== @ ====", "## 2024-01-02 @", "## Session 3", "• @", "<div>@</div>",
    ]), 1..14)) {
        let pieces: Vec<_> = (lines.join("\n") + "\n").split('@').map(str::to_owned).collect();
        let text: String = pieces.iter().enumerate().map(|(number, piece)| format!("{piece}w{number}x")).collect();
        let project = Project::new();
        let files = Ledger::open(&project.root).unwrap().import(&Import::new().content("note", &*text).dry_run(true)).unwrap();
        let read = serde_json::to_string(&files[0].handoff).unwrap();
        (0..pieces.len()).try_for_each(|number| { prop_assert!(read.contains(&format!("w{number}x")), "w{number}x\n{text}\n{read}"); Ok(()) })?;
    }
}
