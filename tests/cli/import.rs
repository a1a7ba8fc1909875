//! Notes as people really write them, and older tools' files.

use handoff_ledger::{Import, Ledger, Resume};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{JSONL, Project, TABLE, VIEW, assert_contains, assert_fields, seeded};

const NOTE: &str = "\
# Handoff: Move sessions to Redis

**Date:** December 11, 2024
**Status:** complete

### ✅ Done
1. Added the client
2. Wrote the adapter, whose line is long enough for an editor to
   wrap it

### Not done yet
- [x] Chose a TTL
- [ ] Migrate old sessions

### Read first
| File | Why |
|---|---|
| `src/store.rs:22-33` | the adapter |

### Blockers
None

### Rollback plan
```sh
# Done
flip the flag
```
";

/// The handoff that a text would be imported as.
fn read(text: impl AsRef<[u8]>) -> Value {
    let run = Project::new()
        .pipe("import - --dry-run --json", text)
        .exits(0);

    let mut handoff = run.json()["files"][0]["handoff"].take();
    handoff.as_object_mut().unwrap().remove("hash");
    handoff
}

#[test]
fn a_note_is_read_by_meaning_and_the_rest_is_kept() {
    let handoff = read(NOTE);

    let expected = json!({
        "task": "Move sessions to Redis",
        "status": "in_progress",
        "timestamp": "2024-12-11T00:00:00Z",
        "blockers": [],
        "next_steps": ["Migrate old sessions"],
        "accomplished": [
            "Added the client",
            "Wrote the adapter, whose line is long enough for an editor to wrap it",
            "Chose a TTL",
        ],
        "sections": [
            {"heading": "Rollback plan", "text": "```sh\n# Done\nflip the flag\n```"},
            {"heading": "Status as written", "text": "complete"},
        ],
    });
    assert_fields(&handoff, expected);
    assert_eq!(
        handoff["search_hints"]["file_paths"],
        json!(["`src/store.rs:22-33` — the adapter"])
    );
}

#[test]
fn marks_and_column_titles_keep_their_meaning() {
    let handoff = read(
        "# Handoff\n**Date:** 2024-12-11 | **Branch:** x\n\
         ## Completed\n✅ Login\n❌ OAuth\n\
         ## Decisions\n| Chosen | Rejected |\n|---|---|\n| Redis | Memcached |\n",
    );

    let expected = json!({
        "accomplished": ["Login"],
        "next_steps": ["❌ OAuth"],
        "decisions": ["Chosen: Redis — Rejected: Memcached"],
        "timestamp": "2024-12-11T00:00:00Z",
    });
    assert_fields(&handoff, expected);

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
        "<goal>Ship it</goal>\n<completed_work>\n- built\n</completed_work>\n\
         <next_action>\ntest\n</next_action>\n",
        "==== GOAL ====\nShip it\n==== DONE ====\n• built\n==== TODO ====\n• test\n",
        "---\ntask: Ship it\nstatus: wip\n---\n## Сделано\nbuilt\n\n---\n## 次のステップ\n* test\n",
        "# Ship it\n## Session 2024-01-01\n### Next\n- stale\n\
         ## Session 2024-02-01\n### Done\n- built\n### Next\n- test\n",
    ] {
        let expected =
            json!({"task": "Ship it", "accomplished": ["built"], "next_steps": ["test"]});
        assert_fields(&read(text), expected);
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
    project.put(
        ".handoff/config.toml",
        "[headings]\nnext_steps = ['Volgende stappen']",
    );

    project
        .pipe("write --from -", "# T\n## Volgende stappen\n- a\n")
        .exits(0);

    assert_eq!(project.json("resume")["next_steps"], json!(["a"]));
}

/// A project with a file of each kind, which together hold seven records.
fn with_old_files() -> Project {
    let project = Project::new();
    project.put("HANDOFF.md", NOTE);

    let journal = crate::journal::full();
    project.put(&journal.view, journal.project.read(&journal.view));

    let with_task = json!({
        "session_id": "a", "timestamp": "2024-03-01T10:00:00Z", "task": "Old", "status": "blocked",
        "next_steps": ["wait"], "resume_prompt": "x",
    });
    let with_summary = json!({
        "timestamp": "2024-03-02T10:00:00+00:00", "summary": "Other", "status": "completed",
        "pending": ["more"], "key_decisions": ["k"],
        "search_hints": {"files": ["f.py"], "glob_patterns": ["*.py"]},
    });
    project.put(JSONL, format!("{with_task}\n{with_summary}\n"));

    project.put(
        TABLE,
        "# Log\n\n| Timestamp (UTC) | Plan ID | Step | Status | Agent | Message |\n\
         |--|--|--|--|--|--|\n| 2024-03-01T10:00:00Z | old | s | ✅ done | a | x \\| y |\n",
    );

    let updated = "2024-03-01T10:00:01.500Z";
    let agent =
        json!({"outputs": ["o.json"], "metadata": {"z": 1, "a": [2]}, "timestamp": updated});
    let index = json!({
        "feature": "old", "created": "2024-03-01T10:00:00.000Z", "updated": updated,
        "agents": {"B": agent, "A": agent}, "contextFiles": ["c.md"], "referenceFiles": [],
    });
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
    assert_eq!(project.json("import")["imported"], 0);
    assert_eq!(project.events().len(), 7);
    let after = project.files("");
    for (name, bytes) in &before {
        assert_eq!(&after[name], bytes, "{name}");
    }

    let expected = json!({
        "status": "in_progress",
        "timestamp": "2024-03-02T10:00:00Z",
        "next_steps": ["more"],
        "decisions": ["k"],
    });
    assert_fields(&project.json("resume --feature other"), expected);
    assert_eq!(project.json("progress list")[0]["message"], "x | y");
    assert_eq!(
        project.json("role show reviewer --scope spec --feature T-1")["findings"],
        json!(["Fine"])
    );

    project.ok("resume").prints("flip the flag").omits("Old\n");
    assert_contains(&project.read(VIEW), "Rollback plan");
    let hash = &project.json("resume")["hash"];
    assert_eq!(project.ok(&format!("show {hash} --source")).out, NOTE);

    // The index and the journal are rendered exactly as the older tools wrote them.
    project.ok("render");
    for (name, bytes) in &before {
        if name.starts_with(".tmp") {
            assert_eq!(project.read(name).as_bytes(), bytes, "{name}");
        }
    }
    assert_eq!(
        project.json("import")["imported"],
        0,
        "our own views hold nothing new"
    );
}

#[test]
fn a_bad_line_is_named_by_number_and_the_others_are_imported() {
    let project = Project::new();
    let mut lines: Vec<_> = (1..=5200)
        .map(|number| {
            json!({"task": format!("T{}", number % 7), "notes": number.to_string()}).to_string()
        })
        .collect();
    lines[2] = "{\"task\": cut".to_owned();
    project.put("old.jsonl", lines.join("\n") + "\n");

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
    project.put(
        VIEW,
        "---\nsession_id: \"unknown\"\ntimestamp: \"2026-03-14T10:30:00Z\"\ntask: \"By hand\"\n\
         status: \"blocked\"\n---\n\n## Search Hints\n### Grep Patterns\n\nclass A\ndef b\n",
    );

    assert_eq!(
        project.json("resume")["search_hints"]["grep_patterns"],
        json!(["class A", "def b"])
    );

    project.ok("resume").quietly();
    assert_eq!(project.events().len(), 1);
}

/// Lines that open or continue some structure. Each `@` becomes a word of its own.
const LINES: &[&str] = &[
    "",
    "",
    "@",
    "@ @.",
    "# @",
    "## @",
    "## Done",
    "### Next steps",
    "## Key files",
    "## Grep patterns",
    "## Notes",
    "## Goal",
    "## Status",
    "#### @:",
    "- @",
    "  - @",
    "1. @",
    "- [ ] @",
    "- [x] @",
    "    @",
    "> @",
    "```",
    "~~~",
    "---",
    "===",
    "| @ | @ |",
    "| File | Why |\n|---|---|",
    "| @ | @ | @ |",
    "@: @",
    "Next: @",
    "**Done:** @",
    "**@**",
    "Status: @",
    "Date: @",
    "task: @",
    "Branch: @",
    "<@>",
    "<next>",
    "</next>",
    "<!-- @ -->",
    "[@]: @",
    "==== @ ====",
    "## 2024-01-02 @",
    "## Session 3",
    "• @",
    "<div>@</div>",
    "## Later",
    "## Don't touch",
    "### 1. @",
    "### Phase 2: @",
    "- @ (done)",
    "- @ (optional)",
    "  - [ ] @",
    "@:",
    "✅ @",
    "**1. @**",
];

fn assert_no_word_is_lost(lines: &[&str]) {
    let mut text = String::new();
    let mut words = Vec::new();
    for piece in (lines.join("\n") + "\n").split('@') {
        let word = format!("w{}x", words.len());
        text.push_str(piece);
        text.push_str(&word);
        words.push(word);
    }

    let project = Project::new();
    let ledger = Ledger::open(&project.root).unwrap();
    let files = ledger
        .import(&Import::new().content("note", &*text))
        .unwrap();

    let handoff = serde_json::to_string(&files[0].handoff).unwrap();
    let resumed = ledger.resume(&Resume::new()).unwrap();
    let brief = ledger.brief(&resumed, None).unwrap();
    for word in words {
        assert!(handoff.contains(&word), "{word}\n{text}\n{handoff}");
        assert!(brief.contains(&word), "{word}\n{text}\n{brief}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_imported_word_is_lost(lines in vec(select(LINES), 1..14)) {
        assert_no_word_is_lost(&lines);
    }
}

#[test]
fn a_second_task_in_the_front_matter_does_not_take_the_place_of_the_first() {
    let project = Project::new();
    let text = "---\nsession_id: \"s\"\ntimestamp: \"2026-01-02T03:04:05Z\"\ntask: \"Billing\"\n\
                task: \"Search\"\nstatus: \"in_progress\"\n---\n## Next Steps\n- Ship\n";

    project.pipe("write --from -", text).exits(0);

    project.ok("resume").prints("Billing").prints("Search");
}

#[test]
fn the_doctor_names_a_heading_that_is_no_field() {
    let project = Project::new();
    project.put(".handoff/config.toml", "[headings]\nnope = ['Volgende']");

    project.run("doctor").exits(1).prints("headings.nope");
}
