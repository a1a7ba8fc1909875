//! The brief of a note is never less use than the note.

use super::imported;
use crate::support::{Project, assert_contains};

#[test]
fn it_has_the_notes_own_words_headings_and_order_and_no_backslashes() {
    let rest = "## How it works\n<b>Two</b> parts:\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\n\
                ### Decisions made so far\nAfter a long talk:\n- Cents\n\n## Don't Touch\n- The parser\n";
    let steps =
        "1. Start the server:\n   ```sh\n   make serve\n   ```\n2. Check it:\n   - the home page\n";
    let project = imported(
        "HANDOFF.md",
        &format!("# Deploy\n\n## Next steps\n{steps}\n{rest}"),
    );

    let brief = project.ok("resume").prints(steps).prints(rest).omits("\\");

    assert_eq!(brief.out.matches("make serve").count(), 1);
}

#[test]
fn when_it_is_cut_prohibitions_warnings_and_the_users_wishes_go_last() {
    let mut note = "# Billing\n## Next steps\n- Add the header\n".to_owned();
    for part in 0..40 {
        note += &format!("## Part {part}\n{}\n\n", "It reads the rows. ".repeat(30));
    }
    note += "Never run the migration twice.\n\nThe user wants no new dependency.\n\
             ## ⚠️ Staging\nIt is shared.\n## Don't Touch\n- The parser\n";
    let project = imported("HANDOFF.md", &note);

    for most in [9000, 1800] {
        let brief = project.ok(&format!("resume --max-bytes {most}"));
        assert!(brief.out.len() <= most);
        brief
            .prints("1. Add the header")
            .prints("Never run the migration twice.")
            .prints("The user wants no new dependency.")
            .prints("## ⚠️ Staging\nIt is shared.")
            .prints("## Don't Touch\n- The parser")
            .prints("Left out to fit: from \"Part ");
    }
    let whole = project.ok("resume --full").out;
    assert_eq!(whole.matches("It reads the rows.").count(), 40 * 30);
}

#[test]
fn what_is_ended_or_done_afterwards_is_no_longer_told() {
    let note = "# T\n## Plan\n- [ ] Parse\n- [ ] Print\n## Decisions\n- Use floats\n";

    let project = imported("HANDOFF.md", note);
    let decision = project.json("resume")["items"][0]["id"].take();
    project.ok(&format!("forget {decision}"));
    project.ok("resume").prints("Parse").omits("Use floats");

    let project = imported("HANDOFF.md", note);
    project.ok("write --feature t --done 1");
    project.ok("resume").prints("1. Print").omits("[ ] Parse");
}

#[test]
fn an_import_of_the_first_release_reads_as_it_did() {
    let project = Project::new();
    let mut chain = crate::support::forge::Chain::new(1);
    let body = serde_json::json!({
        "task": "Old", "status": "in_progress", "blockers": ["Dark theme"], "follows": [],
        "source": {"path": "HANDOFF.md", "text": "# Old\n## Open Issues\n- Dark theme\n"},
        "imported": {"key": "0".repeat(64), "time": "2023-11-14T22:13:20.000000Z"},
    });
    let line = chain.line("handoff.written", "old", body);
    project
        .put(&chain.file(), line)
        .put("HANDOFF.md", "# New\n");

    let brief = project
        .ok("resume")
        .omits("as written")
        .omits("has changed");

    assert_contains(&brief.out, "## Blockers\n- Dark theme");
}
