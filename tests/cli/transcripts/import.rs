//! Notes and other tools' files are taken in.

use serde_json::json;

use super::recorder::{Transcript, check_text_and_json};
use crate::support::{JSONL, TABLE, VIEW};

const NOTE: &str = "\
# Handoff: Move sessions to Redis

**Date:** December 11, 2024
**Status:** complete

### ✅ Done
1. Added the client

### Not done yet
- [x] Chose a TTL
- [ ] Migrate old sessions

### Read first
| File | Why |
|---|---|
| `src/export.py:3-4` | the adapter |

### Rollback plan
Flip the flag.
";

fn put_old_files(story: &mut Transcript) {
    story.put("HANDOFF.md", NOTE);

    let first = json!({"timestamp": "2024-03-01T10:00:00Z", "task": "Old", "next_steps": ["Wait"]});
    let second = json!({"summary": "Tune the cache", "pending": ["Measure"]});
    story.put(JSONL, &format!("{first}\n{second}\n"));

    story.put(
        TABLE,
        "| Timestamp (UTC) | Plan ID | Step | Status | Agent | Message |\n|--|--|--|--|--|--|\n\
         | 2024-03-01T10:00:00Z | old | Design | ✅ done | architect | Fine |\n",
    );

    let time = "2024-03-01T10:00:00.000Z";
    let index = json!({
        "feature": "old", "created": time, "updated": time,
        "agents": {"Mapper": {"outputs": ["map.json"], "metadata": {}, "timestamp": time}},
        "contextFiles": ["README.md"], "referenceFiles": [],
    });
    story.put(".tmp/context-index/old.json", &format!("{index:#}"));

    story.put(
        "work/T-1/.context/reviewer-context-spec.md",
        "# Reviewer Context\n## Status\ncompleted\n## Findings\n- Fine\n",
    );
}

/// Has another project write a journal, and copies its view here.
fn put_journal(story: &mut Transcript) {
    story.cd("../elsewhere");
    story.prepare("journal create search 'Find invoices' --exit-criteria 'Under a second'");
    let (path, text) = story.project().views().pop_first().unwrap();

    story.cd("../project");
    story.put(&path, &String::from_utf8(text).unwrap());
}

#[test]
fn import() {
    check_text_and_json("import", |story| {
        story.start_repository();
        story.run("import");
        put_old_files(story);
        put_journal(story);

        story.heading("The usual files are found, and taken once");
        story.run("import --dry-run");
        story.run("import");
        story.run("import");
        story.run("log");
        story.run("resume --feature move-sessions-to-redis");
        story.run("render");
        story.cat(VIEW);
        story.cat(JSONL);
        story.cat(TABLE);

        story.heading("What cannot be read is named, and the rest comes in");
        story.put("notes/empty.md", "\n");
        story.put("notes/picture.md", "\0\u{1}");
        story.put(
            "notes/lines.jsonl",
            "{\"task\": \"Good\"}\n{\"task\": cut\n",
        );
        story.put("notes/vague.md", "Date: 01/02/2024\nGoal: Ship it\n");
        story.run("import notes missing.md");
        story.pipe(
            "import - --feature piped",
            "Goal: From a pipe\nNext:\n- Test\n",
        );
    });
}
